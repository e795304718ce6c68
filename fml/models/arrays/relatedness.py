"""Tell whether episodes of values or of grids are of a given world."""

import re
from collections.abc import Iterator, Sequence
from statistics import mode

import numpy as np

from fml.models.core.relatedness import World, are_alike, contrast, first_if_all
from fml_datasets.arrays.episode import ArrayEpisode
from fml_engine.contract.observation import Observation, space_of
from fml_engine.contract.state import Game

_GRID_SEEDS = 8  # what differs between the levels of a game differs between a grid's seeds


def other_starts(game: Game, level: int, first: Observation) -> Iterator[Observation]:
    """Yield the first observations of further seeds, if the level is a grid."""
    if first.grid is not None:
        for seed in range(1, _GRID_SEEDS):
            yield game.reset(level, seed).observe()


def difference(episodes: Sequence[ArrayEpisode], world: World) -> str | None:
    first, start = episodes[0], world.starts[0]
    if start.kind != first.kind or _one_environment(first, world):
        return None
    if first.space.tile != space_of(start).tile:
        return "they differ in their screens or their tiles"
    if not first.space.sensors:
        return None if start.grid is None else _of_grids(episodes, world)
    if start.values is None:
        return None
    return first_if_all(_of_values(episodes, world, it) for it in world.starts)


def _one_environment(episode: ArrayEpisode, world: World) -> bool:
    """Tell whether both are one Gymnasium environment, in any size and version.

    Its names have the sizes and keywords after the version: FrozenLake8x8-v1-... One that is not
    registered has the name of its class, which an unrelated one may share.
    """
    origin = episode.origin
    ours, theirs = (re.sub(r"\d+x\d+|-v\d.*", "", it) for it in (origin.game, world.name))
    is_named_so = ours == theirs and origin.policy != "log" and not world.is_log
    return is_named_so and not _other_actions(episode, world, world.starts[0])


def _of_grids(episodes: Sequence[ArrayEpisode], world: World) -> str | None:
    """Compare the symbols that every start has, but for those that fill the grid and its rim."""
    grids = [it.states[0] for it in episodes], [np.asarray(it.grid) for it in world.starts]
    ours, theirs = ([set(np.unique(it).tolist()) for it in starts] for starts in grids)
    lost = set.intersection(*ours) - set.union(*theirs)
    new = set.intersection(*theirs) - set.union(*ours)
    grid, start = grids[1][0], world.starts[0]
    rim = np.concatenate([grid[0], grid[-1], grid[:, 0], grid[:, -1]])
    scenery = {mode(it.ravel().tolist()) for it in (grid, rim, grid[1:-1, 1:-1]) if it.size}
    shared = len(set.intersection(*ours, *theirs) - scenery)
    known, space = episodes[0].space, space_of(start)
    changed = len(lost | new) + _other_actions(episodes[0], world, start)
    if are_alike(shared, changed + (len({known.bounds, space.bounds} - {None}) > 1)):
        return None
    if not lost | new:
        return "their symbols and their actions differ in number"
    return contrast(list(map(known.symbol, lost)), list(map(space.symbol, new)), "symbols")


def _of_values(episodes: Sequence[ArrayEpisode], world: World, start: Observation) -> str | None:
    """Compare numbered sensors in kind and size. Named ones are matched by name later on."""
    assert start.values is not None
    first, values = episodes[0], np.ravel(start.values)
    ours, theirs = first.space.sensors, space_of(start).sensors
    if not any(all(re.fullmatch(r"s\d+", it.name) for it in side) for side in (ours, theirs)):
        return None
    if len(ours) != len(theirs):
        return f"the model has {len(ours):,} sensors, and the game {len(theirs):,}"
    if _other_actions(first, world, start):
        return (
            f"the model has {len(first.space.actions)} actions, and the game {len(start.actions)}"
        )
    if {it.name for it in ours} == {it.name for it in theirs}:
        values = first.space.converted(values, space_of(start))
    states = np.concatenate([it.states[:-1] for it in episodes])
    starts = np.array([it.states[0] for it in episodes])
    if not len(states):
        return None
    low, high = states.min(axis=0), states.max(axis=0)
    strange = (values < 2 * low - high) | (values > 2 * high - low)
    strange |= (states == np.rint(states)).all(axis=0) & (values != np.rint(values))
    for place, (sensor, other) in enumerate(zip(ours, theirs, strict=True)):
        if first.origin.policy != "log" and not world.is_log:
            strange[place] |= sensor.categorical != other.categorical
        if other.categorical and (sensor.low, sensor.high) != (other.low, other.high):
            strange[place] |= not starts[:, place].min() <= values[place] <= starts[:, place].max()
    if 2 * strange.sum() < len(values):
        return None
    name, value = theirs[strange.argmax()].name, values[strange.argmax()]
    return f"the game starts with values unlike any in training, such as {name} = {value:.4g}"


def _other_actions(episode: ArrayEpisode, world: World, start: Observation) -> bool:
    """Tell whether their actions differ. A log may lack those that were never tried."""
    ours, theirs = set(episode.space.actions), set(space_of(start).actions)
    return bool(
        (ours - theirs and not world.is_log) or (theirs - ours and episode.origin.policy != "log")
    )
