"""An episode of a world that shows values or a grid."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fml_datasets.objects.episode import Origin
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Kind, Observation, Outcome, space_of
from fml_engine.contract.space import MAX_CELLS, MAX_MAGNITUDE, Space
from fml_engine.contract.state import index_of


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class ArrayEpisode:
    """Transition `t` leads from `states[t]` to `states[t + 1]`. A log's last state may be NaN."""

    kind: ClassVar[Kind] = "arrays"
    origin: Origin
    space: Space
    states: NDArray[Any]  # [ticks + 1, sensors] of reals, or [ticks + 1, rows, columns] of integers
    actions: NDArray[np.int16]  # places in `space.actions`
    rewards: NDArray[np.float64]
    outcome: Outcome
    terminated: bool
    legal: NDArray[np.int64] | None = None
    """If some action ever was illegal: for each frame, bit `i` is set if action `i` was legal.

    A frame that listed no actions, such as the last, has 0.
    """

    def __len__(self) -> int:
        return len(self.actions)

    def __repr__(self) -> str:
        return f"Episode({self.origin.game}, {len(self)} ticks, return {self.rewards.sum():g})"

    @property
    def truncated(self) -> bool:
        return not self.terminated

    @property
    def size(self) -> int:
        """Roughly in the rows of an episode of objects."""
        return len(self.states) + self.states.size // 8

    def observations(self, hidden: bool = False) -> Iterator[Observation]:
        space, scores = self.space, [0.0, *np.cumsum(self.rewards).tolist()]
        for tick, state in enumerate(self.states):
            last = tick == len(self)
            yield Observation(
                tick=tick,
                last_action=space.actions[self.actions[tick - 1]] if tick else "NIL",
                actions=() if last and self.terminated else self._actions_at(tick),
                score=scores[tick],
                done=last,
                truncated=last and self.truncated,
                outcome=self.outcome if last else None,
                values=state if space.sensors else None,
                grid=None if space.sensors else state,
                space=space,
            )

    def _actions_at(self, tick: int) -> tuple[str, ...]:
        names, bits = self.space.actions, 0 if self.legal is None else int(self.legal[tick])
        return tuple(it for place, it in enumerate(names) if bits >> place & 1) if bits else names


def legal_bits(frames: Iterable[Iterable[int]], action_count: int) -> NDArray[np.int64] | None:
    """Return `ArrayEpisode.legal`, from the places of each frame's legal actions."""
    bits, all_bits = [sum(1 << it for it in set(own)) for own in frames], (1 << action_count) - 1
    return np.array(bits, np.int64) if set(bits) - {0, all_bits} else None


class ArrayRecorder:
    def __init__(self, origin: Origin, first: Observation) -> None:
        self._origin, self._space, self._seen = origin, space_of(first), [first]

    def add(self, seen: Observation) -> None:
        self._seen.append(seen)

    def finish(self) -> ArrayEpisode:
        space, seen, last = self._space, self._seen, self._seen[-1]
        states = [it.values if space.sensors else it.grid for it in seen]
        if len({np.shape(it) for it in states}) > 1:  # type: ignore[arg-type]
            raise InputError(f"{self._origin.game}: its observations change shape; keep one")
        if flaw := space.flaw():
            raise InputError(f"{self._origin.game}: {flaw}; mend its observations")
        places = {name: place for place, name in enumerate(space.actions)}
        legal = ([places[name] for name in it.actions if name in places] for it in seen)
        series = ArrayEpisode(
            self._origin,
            space,
            np.array(states, float if space.sensors else np.int32),
            np.array([index_of(it.last_action, space.actions) for it in seen[1:]], np.int16),
            np.round(np.diff([it.score for it in seen]), 9),  # undoes the rounding of sums
            last.outcome,
            last.done and not last.truncated,
            legal_bits(legal, len(places)),
        )
        if flaw := first_flaw(series):
            raise InputError(f"{self._origin.game}: {flaw}; mend its observations")
        return series


def joint_space(episodes: Sequence[ArrayEpisode]) -> Space:
    space = reduce(Space.joined, {id(it.space): it.space for it in episodes}.values())
    if flaw := space.flaw():
        raise InputError(f"together the episodes have {flaw}; use fewer sources")
    return space


def first_flaw(series: ArrayEpisode) -> str | None:
    space, states = series.space, series.states
    if flaw := space.flaw():
        return flaw
    if space.sensors and states.shape[1:] != (len(space.sensors),):
        return "the values do not match the sensors"
    if not space.sensors and not (states.ndim == 3 and 0 < states[0].size <= MAX_CELLS):
        return f"a grid must have rows and columns, and up to {MAX_CELLS:,} cells"
    known = states[:-1] if len(series) and np.isnan(states[-1]).all() else states
    if not ((abs(known) < MAX_MAGNITUDE).all() and (abs(series.rewards) < MAX_MAGNITUDE).all()):
        return "a number is missing or too large"
    if not ((series.actions >= 0) & (series.actions < len(space.actions))).all():
        return "an action is unknown"
    if series.legal is not None and (series.legal >> len(space.actions)).any():
        return "a legal action is unknown"
    for gauge, column in zip(space.sensors, known.T, strict=False):
        if gauge.labels and not 0 <= column.min() <= column.max() < len(gauge.labels):
            return f"sensor {gauge.name!r} has a number without a label"
    return None
