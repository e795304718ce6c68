"""The one table that says how each kind of observation is shown, and each one's sections."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from fml.agents.result import mean_returns
from fml.collecting.collect import replay
from fml.evaluation.metrics import Evaluation
from fml.models.model import Model
from fml.report.examples import close_up
from fml.report.losses import lead_up_to, losses_of, picture_of
from fml.report.replays import choose_episodes, record_replay
from fml.report.searches import board_states, fluent_states
from fml.results.run import Results
from fml_datasets.objects.episode import visible_types
from fml_engine.contract.observation import Kind, Observation
from fml_engine.contract.rendering.looks import choose_looks
from fml_engine.contract.state import Game


class View(NamedTuple):
    """Both functions return a template's variables, with those for its scripts under "data"."""

    held_out: str  # what a run's test has and its training lacks: "levels" or "seeds"
    sections: Callable[[Results, Game, Model], dict[str, Any]]  # for `report.html`
    states: Callable[[Iterable[Observation]], dict[str, Any]]  # of an episode, for `search.html`


def _array_sections(results: Results, game: Game, model: Model) -> dict[str, Any]:
    """Show the agents' returns, the rules, a table of metrics and the causes of losses."""
    losses = losses_of(model, game, results.played)
    sections = ["arrays", "losses"] if losses else ["arrays"]
    return {"sections": sections, "returns": mean_returns(results.played), "losses": losses}


def _object_sections(results: Results, game: Game, model: Model) -> dict[str, Any]:
    """Show the causes of losses, replays beside predictions, the rules, the metrics and errors."""
    assert results.summary is not None
    if not isinstance(evaluation := results.summary.evaluation, Evaluation):  # scored as a grid
        return _array_sections(results, game, model)
    shown, planner = choose_episodes(results.played["learned"]), results.settings.planner
    episodes: list[Any] = [replay(game, it.level, it.seed, it.actions, planner) for it in shown]
    examples = [it.example for it in evaluation.error_kinds]
    lead_ups: list[Any] = [replay(game, it.level, it.seed, it.actions, "random") for it in examples]
    losses = losses_of(model, game, results.played)
    assert losses is not None
    mistakes = [(it, lead_up_to(it, game, results.played)) for it in losses.explained]
    drawn = [*episodes, *lead_ups, *(it for _, it in mistakes if it)]
    starts = [next(episode.observations()) for episode in drawn]
    looks = choose_looks(starts, visible_types([*model.data_.episodes, *drawn]))
    replays = [record_replay(model, episode, list(looks)) for episode in episodes]
    return {
        "sections": ["losses", "replay", "rules", "predictions", "curves", "error_kinds", "errors"],
        "shown": shown,
        "looks": looks,
        "close_ups": [
            close_up(model, example.place, it, looks)
            for example, it in zip(examples, lead_ups, strict=True)
        ],
        "losses": losses,
        "loss_pictures": [picture_of(loss, model, it, looks) for loss, it in mistakes],
        "data": {"looks": list(looks.values()), "replays": replays},
    }


VIEWS: dict[Kind, View] = {
    "objects": View("levels", _object_sections, board_states),
    "arrays": View("seeds", _array_sections, board_states),
    "fluents": View("seeds", _array_sections, fluent_states),
}
