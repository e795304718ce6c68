"""The one table that says how each kind of observation is diagnosed."""

from fml.diagnosis.arrays import ArrayExaminer
from fml.diagnosis.errors import Examiner
from fml.diagnosis.objects.examiner import ObjectExaminer
from fml.models.custom import AnyModel
from fml.models.model import Model
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Kind
from fml_engine.contract.state import Game, as_observation

EXAMINERS: dict[Kind, type[Examiner] | None] = {
    "objects": ObjectExaminer,
    "arrays": ArrayExaminer,
    "fluents": None,
}


def why_undiagnosable(model: AnyModel, game: Game) -> str | None:
    """Say why a model's losses in a game cannot be diagnosed, if they cannot."""
    if not EXAMINERS[_kind_of(game)]:
        return f"{game.name} is a GDL game, which fml does not diagnose; use `fml evaluate`"
    if isinstance(model, Model) and model.dynamics_.kind != model.data_.kind:
        return "a model with sensors=local follows no objects to diagnose; fit it without those"
    return None


def examiner_for(model: AnyModel, game: Game) -> Examiner:
    if problem := why_undiagnosable(model, game):
        raise InputError(problem)
    examiner = EXAMINERS[_kind_of(game)]
    assert examiner is not None
    return examiner(model)


def _kind_of(game: Game) -> Kind:
    return as_observation(game.reset(game.levels[0]).observe()).kind
