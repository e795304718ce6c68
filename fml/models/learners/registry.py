"""The learners by name, and loading any of them. A new learner is added to `LEARNERS`."""

import warnings
from collections.abc import Mapping
from pathlib import Path

from fml.models.learners.bayes_net import BayesNetModel
from fml.models.learners.knowledge_base import KnowledgeBaseModel
from fml.models.learners.rules import RuleModel
from fml.models.learners.trees import TreeModel
from fml.models.model import Model
from fml_engine.contract.errors import InputError, suggest
from fml_engine.contract.files import PathLike, as_path, read_stored
from fml_engine.contract.options import parse_options

LEARNERS: dict[str, type[Model]] = {
    it.learner: it for it in (TreeModel, RuleModel, KnowledgeBaseModel, BayesNetModel)
}


def options_of(learner: str) -> list[str]:
    """Return the options that text can give to a learner."""
    return list(LEARNERS[learner]().settings)


def make_learner(text: str) -> Model:
    """Return an unfitted model for a name with any options, such as `bayes,search=pc`."""
    name, options = parse_options(text.lower(), "learner")
    if name not in LEARNERS:
        raise InputError(f"unknown learner {name!r}; {suggest(name, LEARNERS)}")
    return _make(name, options, f"learner {text!r}")


def name_of(model: Model) -> str:
    """Return the shortest text that `make_learner` makes the same learner of."""
    usual = type(model)().settings
    changed = [f"{key}={value}" for key, value in model.settings.items() if value != usual[key]]
    return ",".join([model.learner, *changed])


def load_model(path: PathLike) -> Model:
    """Open a saved model. One made with older sensors is refitted on its own transitions."""
    if not (path := as_path(path)).is_file():
        if (inside := path / "model.fml").is_file():
            raise InputError(f"{path}: a folder; give {inside}")
        found_there = "a folder" if path.is_dir() else "no such file"
        raise InputError(f"{path}: {found_there}; give a model that `fml fit` or `save` wrote")
    return model_of(read_stored(path), path)


def model_of(content: bytes, path: Path) -> Model:
    """Return the model in the content of a file. `path` is for messages."""
    from fml.models.storage import read_model  # loads pyarrow

    learner, settings, dynamics, data = read_model(content, path)
    if learner not in LEARNERS:
        raise InputError(
            f"{path}: made by the learner {learner!r}, which this fml lacks; upgrade fml"
        )
    model = _make(learner, settings, str(path))
    if dynamics is None:
        warnings.warn(f"{path}: made with older sensors, so it is being refitted", stacklevel=3)
        return model.fit(data)
    model.dynamics_ = dynamics
    return model


def _make(learner: str, options: Mapping[str, str | int], place: str) -> Model:
    try:
        for key in options:
            if key not in options_of(learner):
                raise InputError(f"unknown option {key!r}; {suggest(key, options_of(learner))}")
        return LEARNERS[learner](**options)  # type: ignore[arg-type]
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
