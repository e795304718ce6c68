"""The one table that says how each kind of observation is shown, and each one's sections."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from msgspec.structs import replace

from fml.agents.result import mean_returns
from fml.collecting.collect import collect_test_episodes, replay
from fml.common.defaults import TEST_STEPS
from fml.evaluation.metrics import Evaluation
from fml.evaluation.objects.scorer import score_objects
from fml.evaluation.tally import HeldOut
from fml.models.model import Model
from fml.models.views import ObjectView, object_view
from fml.report.examples import close_up
from fml.report.legend import colours_of, legend_of
from fml.report.losses import Losses, lead_up_to, losses_of, picture_of
from fml.report.replays import choose_episodes, record_replay
from fml.report.searches import board_states, fluent_states
from fml.results.run import Results
from fml_datasets.dataset import Dataset
from fml_datasets.objects.episode import ObjectEpisode, visible_types
from fml_engine.contract.observation import Kind, Observation
from fml_engine.contract.rendering.looks import choose_looks
from fml_engine.contract.state import Game


class View(NamedTuple):
    """Both functions return a template's variables, with those for its scripts under "data"."""

    held_out: str  # what a run's test has and its training lacks: "levels" or "seeds"
    sections: Callable[[Results, Game, Model], dict[str, Any]]  # for `report.html`
    states: Callable[[Iterable[Observation]], dict[str, Any]]  # of an episode, for `search.html`


def _array_sections(results: Results, game: Game, model: Model) -> dict[str, Any]:
    """Show the agents' returns, the rules, a table of metrics and the causes of losses.

    If the model tracks objects, also show those as a game of objects has them.
    """
    losses, legend = losses_of(model, game, results.played), legend_of(model)
    sections = [*["legend"] * bool(legend), "arrays", *["losses"] * bool(losses)]
    shared = {"returns": mean_returns(results.played), "losses": losses, "legend": legend}
    if not (view := object_view(model)):
        return {"sections": sections, **shared}
    settings = results.settings
    tests = collect_test_episodes(game, settings.test_levels, TEST_STEPS, settings.seed)
    tracked = Dataset(map(view.episode, tests.episodes))
    evaluation = score_objects(view.model, HeldOut(tracked, None, settings.seed, None))
    assert isinstance(evaluation, Evaluation)
    by_trial = {(it.origin.level, it.origin.seed): it for it in tests.episodes}
    examples = (it.example for it in evaluation.error_kinds)
    lead_ups = [by_trial[it.level, it.seed].part(0, len(it.actions)) for it in examples]
    boards = _boards(results, game, view.model, evaluation, lead_ups, losses, view)
    return {"sections": [*sections, "replay", "error_kinds", "errors"], **shared, **boards}


def _object_sections(results: Results, game: Game, model: Model) -> dict[str, Any]:
    """Show the causes of losses, replays beside predictions, the rules, the metrics and errors."""
    assert results.summary is not None
    if not isinstance(evaluation := results.summary.evaluation, Evaluation):  # scored as a grid
        return _array_sections(results, game, model)
    examples = (it.example for it in evaluation.error_kinds)
    lead_ups = [replay(game, it.level, it.seed, it.actions, "random") for it in examples]
    losses = losses_of(model, game, results.played)
    return {
        "sections": ["losses", "replay", "rules", "predictions", "curves", "error_kinds", "errors"],
        "losses": losses,
        **_boards(results, game, model, evaluation, lead_ups, losses),
    }


def _boards(
    results: Results,
    game: Game,
    model: Model,
    evaluation: Evaluation,
    lead_ups: list[Any],
    losses: Losses | None,
    view: ObjectView | None = None,
) -> dict[str, Any]:
    """Draw the replays, the losses, and the errors that the `lead_ups` end with."""
    as_objects: Callable[[Any], ObjectEpisode] = view.episode if view else lambda it: it
    shown, planner = choose_episodes(results.played["learned"]), results.settings.planner
    episodes = [as_objects(replay(game, it.level, it.seed, it.actions, planner)) for it in shown]
    lead_ups, explained = list(map(as_objects, lead_ups)), losses.explained if losses else []
    found = (lead_up_to(it, game, results.played) for it in explained)
    mistakes = [it and as_objects(it) for it in found]
    drawn = [*episodes, *lead_ups, *filter(None, mistakes)]
    starts = [next(episode.observations()) for episode in drawn]
    looks = choose_looks(starts, visible_types([*model.data_.episodes, *drawn]))
    colours = colours_of(view) if view else {}
    looks = {name: replace(it, colour=colours.get(name, it.colour)) for name, it in looks.items()}
    replays = [record_replay(model, episode, list(looks)) for episode in episodes]
    errors, lost = (
        zip(evaluation.error_kinds, lead_ups, strict=True),
        zip(explained, mistakes, strict=True),
    )
    return {
        "of_objects": evaluation,
        "shown": shown,
        "looks": looks,
        "close_ups": [close_up(model, error.example.place, it, looks) for error, it in errors],
        "loss_pictures": [picture_of(loss, model, it, looks) for loss, it in lost],
        "data": {"looks": list(looks.values()), "replays": replays},
    }


VIEWS: dict[Kind, View] = {
    "objects": View("levels", _object_sections, board_states),
    "arrays": View("seeds", _array_sections, board_states),
    "fluents": View("seeds", _array_sections, fluent_states),
}
