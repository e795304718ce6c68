"""Refuse the model of an unrelated game. `docs/figures.md` has the rules.

They set a model's training data against the first observations of a game, so that other levels,
sizes and variants pass, and so do imported traces and logs, which have no digest of the game.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from statistics import mode
from typing import Any, NamedTuple

import numpy as np

from fml.models.custom import AnyModel
from fml_datasets.arrays.episode import ArrayEpisode
from fml_datasets.dataset import Dataset
from fml_datasets.episode import Episode
from fml_datasets.fluents.episode import FluentEpisode
from fml_datasets.objects.episode import ObjectEpisode
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation, Turn, space_of
from fml_engine.contract.state import Game

_MOST_EPISODES = 200  # of training that are looked at, spread evenly
_MOST_STARTS = 20
_GRID_SEEDS = 8  # a grid's levels are its seeds
_MOST_NAMED = 4


class World(NamedTuple):
    """What a model is to be used on."""

    name: str
    digest: str
    is_log: bool  # then its name is only a file's, and it may lack actions that were never tried
    starts: Sequence[Observation]


def require_related(model: AnyModel, source: Game | Dataset) -> None:
    """A user's own model has no training data, and passes."""
    trained = _by_game(model.data_)
    for world in _worlds(source, {digest for _, digest in trained} - {""}) if trained else ():
        reasons = [difference(episodes, world) for episodes in trained.values()]
        if all(reasons):
            ours = model.data_.episodes[0].origin.game
            theirs = f"this {world.name}" if ours == world.name else world.name
            raise InputError(
                f"a model of {ours}, not of {theirs}: {reasons[0]}; "
                f"give the game that it was fitted on, or fit a model on {theirs}"
            )


def _by_game(data: Dataset) -> dict[tuple[str, str], list[Episode]]:
    games = defaultdict(list)
    for episode in data.episodes:
        games[episode.origin.game, episode.origin.digest].append(episode)
    return {key: own[:: -(-len(own) // _MOST_EPISODES)] for key, own in games.items()}


def _worlds(source: Game | Dataset, known: Collection[str]) -> Iterator[World]:
    """Yield those that have none of the `known` digests."""
    if not isinstance(source, Dataset):
        if source.digest not in known and (starts := list(_starts(source))):
            yield World(source.name, source.digest, False, starts)
        return
    for (name, digest), episodes in _by_game(source).items():
        if digest not in known:
            some = episodes[:: -(-len(episodes) // _MOST_STARTS)]
            starts = [next(it.observations()) for it in some]
            yield World(name, digest, episodes[0].origin.policy == "log", starts)


def _starts(game: Game) -> Iterator[Observation]:
    for level in islice(game.levels, _MOST_STARTS):
        with suppress(InputError):  # a broken level is reported to whoever plays it
            yield (first := game.reset(level).observe())
            for seed in range(1, _GRID_SEEDS) if first.grid is not None else ():
                yield game.reset(level, seed).observe()


def difference(episodes: Sequence[Any], world: World) -> str | None:
    """Say why the episodes of one game are not of this world, if they are not.

    One start that fits is enough. A model itself refuses another kind of observation than it knows.
    """
    first, start = episodes[0], world.starts[0]
    reasons: Iterator[str | None] = iter(())
    if isinstance(first, ObjectEpisode) and len(start.objects):
        reasons = _of_objects(episodes, world)
    elif (
        isinstance(first, FluentEpisode) and start.turn and start.turn.roles == first.turns[0].roles
    ):
        return _of_fluents(episodes, start.turn)
    elif isinstance(first, ArrayEpisode) and not (start.turn or _one_environment(first, world)):
        if first.space.sensors and start.values is not None:
            reasons = (_of_values(episodes, world, it) for it in world.starts)
        elif not first.space.sensors and start.grid is not None:
            return _of_grids(episodes, world)
    reason = next(reasons, None)
    return reason if reason and all(reasons) else None


def _one_environment(episode: ArrayEpisode, world: World) -> bool:
    """Gymnasium's names have the sizes and keywords after the version: FrozenLake8x8-v1-...

    One that is not registered has the name of its class, which an unrelated one may share.
    """
    origin = episode.origin
    ours, theirs = (re.sub(r"\d+x\d+|-v\d.*", "", it) for it in (origin.game, world.name))
    is_named_so = ours == theirs and origin.policy != "log" and not world.is_log
    return is_named_so and not _other_actions(episode, world, world.starts[0])


def _are_alike(shared: int, changed: int) -> bool:
    """A variant changes no more than it keeps, or a single thing."""
    return changed <= max(shared, 1)


def _contrast(lost: Collection[str], new: Collection[str], what: str) -> str:
    def some(names: Collection[str]) -> str:
        return ", ".join(sorted(names)[:_MOST_NAMED]) + ", ..." * (len(names) > _MOST_NAMED)

    parts = [f"only the model has {some(lost)}" if lost else ""]
    parts += [f"only the game has {some(new)}" if new else ""]
    return f"they share too few {what} ({'; '.join(filter(None, parts)):.200})"


def _of_objects(episodes: Sequence[ObjectEpisode], world: World) -> Iterator[str | None]:
    """Compare types by name and category. An avatar, a floor and walls are in any game."""
    declared, shown = set[tuple[str, str]](), set[tuple[str, str]]()
    for episode in episodes:
        types = list(zip(episode.type_names, episode.categories, strict=True))
        declared.update(types)
        shown.update(
            types[it] for it in np.unique(episode.changed["type"][~episode.changed["hidden"]])
        )
    ours, origin = next(episodes[0].observations()), episodes[0].origin
    # A trace names its game, and lists only the types that it met.
    named_so = origin.game == world.name and not (origin.digest and world.digest)
    for start in world.starts:
        types = list(zip(start.type_names, start.categories, strict=True))
        present = {types[it] for it in np.unique(start.objects["type"])}
        lost, new = shown - set(types), present - declared
        common = (shown | present) - lost - new - _scenery(ours) - _scenery(start)
        shared = sum(category != "avatar" for _, category in common)
        changed = len(lost) + (set(ours.actions) != set(start.actions))
        only_adds = not changed and all(category != "avatar" for _, category in new)
        if (
            _are_alike(shared, changed + len(new))
            or (only_adds and len(new) < 2 * shared)
            or (named_so and shared)
        ):
            yield None
        else:
            yield _contrast([it for it, _ in lost], [it for it, _ in new], "types of object")


def _scenery(seen: Observation) -> set[tuple[str, str]]:
    """Return the static types that cover a quarter of the board, or of its rim."""
    x, y, kinds = (seen.objects[it] for it in ("x", "y", "type"))
    block, count = seen.block_size, len(seen.type_names)
    columns, rows = seen.width / block, seen.height / block
    on_rim = (np.minimum(x, y) < block) | (x >= seen.width - block) | (y >= seen.height - block)
    covers = np.bincount(kinds, minlength=count) >= rows * columns / 4
    covers |= np.bincount(kinds[on_rim], minlength=count) >= (rows + columns - 2) / 2
    found = ((seen.type_names[it], seen.categories[it]) for it in np.flatnonzero(covers))
    return {it for it in found if it[1] == "static"}


def _of_grids(episodes: Sequence[ArrayEpisode], world: World) -> str | None:
    """Compare the symbols that every start has, but for those that fill the grid and its rim."""
    grids = [it.states[0] for it in episodes], [np.asarray(it.grid) for it in world.starts]
    ours, theirs = ([set(np.unique(it).tolist()) for it in own] for own in grids)
    lost = set.intersection(*ours) - set.union(*theirs)
    new = set.intersection(*theirs) - set.union(*ours)
    grid, start = grids[1][0], world.starts[0]
    rim = np.concatenate([grid[0], grid[-1], grid[:, 0], grid[:, -1]])
    scenery = {mode(it.ravel().tolist()) for it in (grid, rim, grid[1:-1, 1:-1]) if it.size}
    shared = len(set.intersection(*ours, *theirs) - scenery)
    known, space = episodes[0].space, space_of(start)
    changed = len(lost | new) + _other_actions(episodes[0], world, start)
    if _are_alike(shared, changed + (len({known.bounds, space.bounds} - {None}) > 1)):
        return None
    if not lost | new:
        return "their symbols and their actions differ in number"
    return _contrast(list(map(known.symbol, lost)), list(map(space.symbol, new)), "symbols")


def _of_values(episodes: Sequence[ArrayEpisode], world: World, start: Observation) -> str | None:
    """Sensors with names are matched by those. Numbered ones must be alike in kind and size."""
    assert start.values is not None
    first, values = episodes[0], np.ravel(start.values)
    ours, theirs = first.space.sensors, space_of(start).sensors
    if not any(all(re.fullmatch(r"s\d+", it.name) for it in own) for own in (ours, theirs)):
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
    for place, (gauge, other) in enumerate(zip(ours, theirs, strict=True)):
        if first.origin.policy != "log" and not world.is_log:
            strange[place] |= gauge.categorical != other.categorical
        if other.categorical and (gauge.low, gauge.high) != (other.low, other.high):
            strange[place] |= not starts[:, place].min() <= values[place] <= starts[:, place].max()
    if 2 * strange.sum() < len(values):
        return None
    name, value = theirs[strange.argmax()].name, values[strange.argmax()]
    return f"the game starts with values unlike any in training, such as {name} = {value:.4g}"


def _other_actions(episode: ArrayEpisode, world: World, start: Observation) -> bool:
    ours, theirs = set(episode.space.actions), set(space_of(start).actions)
    return bool(
        (ours - theirs and not world.is_log) or (theirs - ours and episode.origin.policy != "log")
    )


def _of_fluents(episodes: Sequence[FluentEpisode], turn: Turn) -> str | None:
    """Most fluents and most moves must be of known relations. Any game has a `noop`."""
    turns = [it for match in episodes[:_MOST_STARTS] for it in match.turns]
    choices = [move for own in turn.legal if len(own) > 1 for move in own]
    for what, ours, theirs in (
        ("fluents", {fluent for it in turns for fluent in it.fluents}, turn.fluents),
        ("moves", {move for it in turns for own in it.legal for move in own}, choices),
    ):
        known = set(map(_relation, ours))
        unknown = [it for it in theirs if _relation(it) not in known]
        if 2 * len(unknown) > len(theirs):
            share = "none" if len(unknown) == len(theirs) else "few"
            return f"the model knows {share} of this game's {what}, such as {unknown[0]:.60}"
    return None


def _relation(term: str) -> Hashable:
    """Return the name and the number of arguments."""
    words = term.replace("(", " ").replace(")", " ").split()
    return words[0], len(words) - 1
