"""The causes of a run's losses, from the episodes that it has played."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from fml.agents.result import Result
from fml.collecting.collect import replay
from fml.diagnosis.causes import explain_losses, has_outcomes
from fml.diagnosis.findings import Loss
from fml.diagnosis.kinds import why_undiagnosable
from fml.models.model import Model
from fml.models.views import object_view
from fml.report.examples import CloseUp, close_up
from fml.report.replays import choose_episodes
from fml_engine.contract.rendering.looks import Looks
from fml_engine.contract.state import Game

Played = Mapping[str, Sequence[Result]]
"""A run's episodes, by agent."""


class Losses(NamedTuple):
    total: int
    explained: list[Loss]


def losses_of(model: Model, game: Game, played: Played) -> Losses | None:
    """Explain a few lost episodes, of each level first. None if the run cannot be diagnosed."""
    true, view = played.get("true", ()), object_view(model)
    if why_undiagnosable(model, game):
        return None
    if has_outcomes(game, [*played["learned"], *true]):
        lost = [it for it in played["learned"] if not it.won]
    elif view:  # those that ended in a way that its planner shuns
        episodes = (
            (it, replay(game, it.level, it.seed, it.actions, "")) for it in played["learned"]
        )
        lost = [it for it, episode in episodes if view.episode(episode).outcome == "loss"]  # type: ignore[arg-type]
    else:
        return None
    return Losses(len(lost), list(explain_losses(model, game, choose_episodes(lost), true)))


def lead_up_to(loss: Loss, game: Game, played: Played) -> Any:
    """Return the episode that ends with a loss's mistake, or None if it has none."""
    if not (mistake := loss.mistake):
        return None
    trial = loss.level, mistake.seed
    (result,) = (it for it in played[mistake.agent] if (it.level, it.seed) == trial)
    return replay(game, *trial, result.actions[: mistake.tick], "diagnose")


def picture_of(loss: Loss, model: Model, lead_up: Any, looks: Looks) -> CloseUp | None:
    """Show the whole board before a loss's mistake, and the place of the mistake after it."""
    if not loss.mistake:
        return None
    cell, size = loss.mistake.differences[0].cell, lead_up.origin.block_size
    return close_up(model, cell and (cell[0] * size, cell[1] * size), lead_up, looks, whole=True)
