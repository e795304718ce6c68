"""An episode of a world that shows values or a grid: its recorder, checks and DataFrame."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fml_datasets.arrays.screens import Tiles, are_sound, screens_of
from fml_datasets.columns import ROLES
from fml_datasets.episode import Episode, Origin, Recorder
from fml_engine.contract.errors import InputError
from fml_engine.contract.layout import MAX_RESOURCES
from fml_engine.contract.observation import Kind, Observation, Outcome, space_of
from fml_engine.contract.space import MAX_CELLS, MAX_MAGNITUDE, Space
from fml_engine.contract.state import index_of


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class ArrayEpisode(Episode):
    """Every state in full. A log that lacks its last state has NaN there."""

    kind: ClassVar[Kind] = "arrays"
    origin: Origin
    space: Space
    states: NDArray[Any]  # [ticks + 1, sensors] of reals, or [ticks + 1, rows, columns] of integers
    actions: NDArray[np.int16]  # [ticks]: indices into `space.actions`
    rewards: NDArray[np.float64]  # [ticks]
    outcome: Outcome
    terminated: bool
    legal: NDArray[np.int64] | None = None
    """[ticks + 1] action masks, with bit `i` set if action `i` was legal; None if all always were.

    A frame that listed no actions, such as the last, has 0.
    """
    resources: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    """[ticks + 1] amounts of each value beside a grid that is ever other than 0."""
    tiles: dict[int, bytes] = field(default_factory=dict)
    """The RGB pixels that each number stands for, if the grids are of a screen."""

    def __len__(self) -> int:
        return len(self.actions)

    def __repr__(self) -> str:
        return f"Episode({self.origin.game}, {len(self)} ticks, return {self.rewards.sum():g})"

    @property
    def size(self) -> int:
        return len(self.states) + self.states.size // 8

    def part(self, first: int, end: int) -> Self:
        """Return the transitions from `first` up to `end`."""
        is_last, frames = end == len(self), slice(first, end + 1)
        return replace(
            self,
            states=self.states[frames],
            actions=self.actions[first:end],
            rewards=self.rewards[first:end],
            outcome=self.outcome if is_last else None,
            terminated=self.terminated and is_last,
            legal=None if self.legal is None else self.legal[frames],
            resources={name: it[frames] for name, it in self.resources.items()},
        )

    def resources_at(self, tick: int) -> dict[str, float]:
        amounts = {name: float(it[tick]) for name, it in self.resources.items()}
        return {name: int(it) if it.is_integer() else it for name, it in amounts.items() if it}

    def observations(self, hidden: bool = False) -> Iterator[Observation]:
        space, scores = self.space, [0.0, *np.cumsum(self.rewards).tolist()]
        screens = screens_of(self.states, self.tiles, space)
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
                screen=next(screens, None),
                resources=self.resources_at(tick),
                space=space,
            )

    def _actions_at(self, tick: int) -> tuple[str, ...]:
        names, bits = self.space.actions, 0 if self.legal is None else int(self.legal[tick])
        return tuple(it for index, it in enumerate(names) if bits >> index & 1) if bits else names


def legal_bits(frames: Iterable[Iterable[int]], action_count: int) -> NDArray[np.int64] | None:
    """Return `ArrayEpisode.legal`, from the indices of each frame's legal actions."""
    bits = [sum(1 << index for index in set(legal)) for legal in frames]
    all_bits = (1 << action_count) - 1
    return np.array(bits, np.int64) if set(bits) - {0, all_bits} else None


def amounts_of(frames: Sequence[Mapping[str, float]]) -> dict[str, NDArray[np.float64]]:
    """Return `ArrayEpisode.resources`, from those of each frame."""
    names = sorted({name for it in frames for name in it})
    return {name: np.array([it.get(name, 0) for it in frames], float) for name in names}


class ArrayRecorder(Recorder):
    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._tiles = Tiles()

    def add(self, seen: Observation) -> None:
        """Of a screen, only the tiles that are new are kept."""
        super().add(self._tiles.without_screen(seen))

    def finish(self) -> ArrayEpisode:
        origin, seen, last = self._origin, self._seen, self._seen[-1]
        space = space_of(seen[0])
        if (grid := seen[0].grid) is not None:
            origin = origin._replace(width=np.shape(grid)[-1], height=len(grid), block_size=1)
        states = [it.values if space.sensors else it.grid for it in seen]
        if len({np.shape(it) for it in states}) > 1:  # type: ignore[arg-type]
            raise InputError(f"{origin.game}: its observations change shape; keep one")
        if flaw := space.flaw():
            raise InputError(f"{origin.game}: {flaw}; mend its observations")
        indices = {name: index for index, name in enumerate(space.actions)}
        legal = ([indices[name] for name in it.actions if name in indices] for it in seen)
        episode = ArrayEpisode(
            origin,
            space,
            np.array(states, float if space.sensors else np.int32),
            np.array([index_of(it.last_action, space.actions) for it in seen[1:]], np.int16),
            np.round(np.diff([it.score for it in seen]), 9),  # undoes the rounding of sums
            last.outcome,
            last.done and not last.truncated,
            legal_bits(legal, len(indices)),
            {} if space.sensors else amounts_of([it.resources for it in seen]),
            dict(self._tiles.pixels),
        )
        if flaw := first_flaw(episode):
            raise InputError(f"{origin.game}: {flaw}; mend its observations")
        return episode


def joint_space(episodes: Sequence[ArrayEpisode]) -> Space:
    """Return the space that holds the actions, sensors and labels of all episodes."""
    space = reduce(Space.joined, {id(it.space): it.space for it in episodes}.values())
    if flaw := space.flaw():
        raise InputError(f"together the episodes have {flaw}; use fewer sources")
    return space


def first_flaw(episode: ArrayEpisode) -> str | None:
    """Validate an episode: return a description of its first flaw, or None."""
    space, states = episode.space, episode.states
    if flaw := space.flaw():
        return flaw
    if space.sensors and states.shape[1:] != (len(space.sensors),):
        return "the values do not match the sensors"
    if not space.sensors and not (states.ndim == 3 and 0 < states[0].size <= MAX_CELLS):
        return f"a grid must have rows and columns, and up to {MAX_CELLS:,} cells"
    known = states[:-1] if len(episode) and np.isnan(states[-1]).all() else states
    numbers = known, episode.rewards, *episode.resources.values()
    if not all((abs(it) < MAX_MAGNITUDE).all() for it in numbers):
        return "a number is missing or too large"
    if len(episode.resources) > MAX_RESOURCES:
        return f"a grid has over {MAX_RESOURCES} values beside it"
    if not are_sound(states, episode.tiles, space):
        return "the tiles do not match the screen"
    if not ((episode.actions >= 0) & (episode.actions < len(space.actions))).all():
        return "an action is unknown"
    if episode.legal is not None and (episode.legal >> len(space.actions)).any():
        return "a legal action is unknown"
    for sensor, column in zip(space.sensors, known.T, strict=False):
        if sensor.labels and not 0 <= column.min() <= column.max() < len(sensor.labels):
            return f"sensor {sensor.name!r} has a number without a label"
    return None


def array_transitions(episodes: Sequence[ArrayEpisode]) -> Any:
    """Return the log that `load_dataset` reads. A grid or a screen is one column, of arrays."""
    import pandas as pd

    space = joint_space(episodes)
    lengths = np.array([len(it) for it in episodes])
    episode_of = np.repeat(np.arange(len(episodes)), lengths)
    steps = np.arange(len(episode_of)) - (np.cumsum(lengths) - lengths)[episode_of]
    last = steps == lengths[episode_of] - 1
    ended = np.array([it.terminated for it in episodes])[episode_of]
    columns = {
        "episode": episode_of,
        "step": steps,
        "action": np.concatenate([np.array(it.space.actions)[it.actions] for it in episodes]),
        "reward": np.concatenate([it.rewards for it in episodes]),
        "terminated": last & ended,
        "truncated": last & ~ended,
    }
    for prefix, part in ("", slice(None, -1)), ("next_", slice(1, None)):
        states = [space.converted(it.states[part], it.space) for it in episodes]
        if not space.sensors:
            grids = [grid for it in episodes for grid in _boards(it)[part]]
            columns[f"{prefix}grid"] = pd.Series(grids)
            for name in sorted({name for it in episodes for name in it.resources}):
                held = (it.resources.get(name, np.zeros(len(it) + 1))[part] for it in episodes)
                columns[prefix + _no_role(name)] = np.concatenate(list(held))
            continue
        for sensor, values in zip(space.sensors, np.concatenate(states).T, strict=True):
            codes = np.nan_to_num(values, nan=-1).astype(int)
            named = pd.Categorical.from_codes(codes, sensor.labels) if sensor.labels else values
            columns[prefix + _no_role(sensor.name)] = named
    return pd.DataFrame(columns)


def _boards(episode: ArrayEpisode) -> Sequence[np.ndarray]:
    """Return the screens, the grids with their channels, or those of symbols."""
    space = episode.space
    if space.tile:
        return list(screens_of(episode.states, episode.tiles, space))
    if space.channels:
        return list(
            (episode.states[..., None] >> np.arange(len(space.channels)) & 1).astype(np.uint8)
        )
    return list(episode.states)


def _no_role(name: str) -> str:
    """Return a column's name that is not read as a role."""
    return name + "_" * (name.lower() in ROLES)
