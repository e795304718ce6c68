"""An episode of a GDL game, with every role's moves: its recorder, checks and DataFrame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

from fml_datasets.episode import Episode, Origin, Recorder
from fml_engine.contract.compiled.multiplayer import BEST_GOAL, MAX_PLAYERS
from fml_engine.contract.observation import Kind, Observation, Outcome, Turn

_COLUMNS = "episode tick roles fluents legal moves next_fluents goals"


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class FluentEpisode(Episode):
    """Transition `t` leads from `turns[t]` to `turns[t + 1]`, by the latter's moves."""

    kind: ClassVar[Kind] = "fluents"
    origin: Origin
    turns: Sequence[Turn]
    outcome: Outcome

    def __len__(self) -> int:
        return len(self.turns) - 1

    def __repr__(self) -> str:
        return f"Episode({self.origin.game}, {len(self)} ticks, goals {self.turns[-1].goals})"

    @property
    def terminated(self) -> bool:  # type: ignore[override]
        return bool(self.turns[-1].goals)

    @property
    def players(self) -> int:
        return len(self.turns[0].roles)

    @property
    def size(self) -> int:
        return sum(1 + len(it.fluents) + sum(map(len, it.legal)) for it in self.turns)

    def observations(self, hidden: bool = False) -> Iterator[Observation]:
        for tick, turn in enumerate(self.turns):
            last = tick == len(self)
            yield Observation(
                tick=tick,
                last_action=turn.moves[turn.player] if tick else "NIL",
                actions=turn.legal[turn.player],
                score=turn.goals[turn.player] if turn.goals else 0.0,
                done=last,
                truncated=last and self.truncated,
                outcome=self.outcome if last else None,
                turn=turn,
            )


class FluentRecorder(Recorder):
    def finish(self) -> FluentEpisode:
        turns = [seen.turn for seen in self._seen if seen.turn]
        return FluentEpisode(self._origin, turns, self._seen[-1].outcome)


def first_flaw(episode: FluentEpisode) -> str | None:
    """Validate an episode: return a description of its first flaw, or None."""
    roles, player = episode.turns[0][:2]
    if not 0 <= player < len(roles) <= MAX_PLAYERS or len({it[:2] for it in episode.turns}) > 1:
        return "the roles do not match"
    for tick, turn in enumerate(episode.turns):
        if (len(turn.legal), len(turn.moves)) != (len(roles), len(roles) if tick else 0):
            return "the moves do not match the roles"
        if turn.goals and (tick < len(episode) or len(turn.goals) != len(roles)):
            return "goals are out of place"
        if not all(0 <= goal <= BEST_GOAL for goal in turn.goals):
            return "a goal is out of range"
        played = zip(turn.moves, episode.turns[tick - 1].legal, strict=False)
        if not all(move in legal for move, legal in played):
            return "a move is not legal"
    return None


def fluent_transitions(episodes: Sequence[FluentEpisode]) -> Any:
    """Return a row for each transition. `legal`, `moves` and `goals` hold a tuple, by role."""
    import pandas as pd

    rows = [
        (number, tick, old.roles, old.fluents, old.legal, new.moves, new.fluents, new.goals)
        for number, episode in enumerate(episodes)
        for tick, (old, new) in enumerate(pairwise(episode.turns))
    ]
    return pd.DataFrame(rows, columns=_COLUMNS.split())
