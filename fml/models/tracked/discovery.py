"""Find how a world's grids are read as objects, from a sample of its episodes.

The sample is tracked with each layer as a type of its own. Layers that turn into each other, and
each go their own way, are then one type with a heading. It is tracked again, and a type's category
follows from what it did: it never moves, is pushed, is born beside the avatar, or moves by itself.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from fml.models.objects.compiled.codes import MAX_TYPES
from fml.models.objects.schema import SCENERY_CROWD
from fml.models.tracked import controls
from fml.models.tracked.layers import Changes, find_layers, nearby, note_hidden
from fml.models.tracked.markers import note_markers, split_by_marker
from fml.models.tracked.matching import displacement
from fml.models.tracked.places import note_places
from fml.models.tracked.scales import find_scales
from fml.models.tracked.schema import DIRECTIONS, TrackedType, Tracking
from fml.models.tracked.tracker import Event, Tracker
from fml_datasets.arrays.episode import ArrayEpisode, joint_space
from fml_engine.contract.observation import ACTIONS
from fml_engine.contract.space import MAX_ACTIONS

_SAMPLED_CELLS, _SAMPLED_TICKS = 2_000_000, 5_000
_SELDOM, _USUALLY, _NEARLY_ALWAYS = 0.25, 0.5, 0.8
_CONSERVED = 0.9  # of the ticks in which a type's cells change, its count does not


class _Tick(NamedTuple):
    action: int  # its place in the space
    earlier: int  # likewise, or -1
    events: list[Event]
    cells: list[list[int]]  # by type, after the tick; only the first two
    shape: tuple[int, int]


def discover(episodes: Sequence[ArrayEpisode], block: int = 10) -> Tracking | str:
    """Return the tracking, or why there is none."""
    space, numbers = joint_space(episodes), Counter[int]()
    for episode in episodes:
        numbers.update(
            dict(
                zip(
                    *(it.tolist() for it in np.unique(episode.states, return_counts=True)),
                    strict=True,
                )
            )
        )
    sample = _sample(episodes, space.actions)
    grids = [it for it, _ in sample]
    layers, background = find_layers(space, grids, numbers)
    if not 0 < len(layers) <= MAX_TYPES or len(space.actions) + len(DIRECTIONS) >= MAX_ACTIONS:
        return f"its grids show {len(layers):,} kinds of thing, and objects take 1 to {MAX_TYPES}"
    changes = Changes(layers, grids)
    moves = (changes.mobility() > _USUALLY).tolist()
    note_hidden(layers, grids, moves)
    for number, layer in enumerate(layers):
        layer.type = number
    types = [TrackedType(it.name, moves=moving) for it, moving in zip(layers, moves, strict=True)]
    tracking = Tracking(space, layers, types, background, block=block, scales=find_scales(episodes))
    note_markers(tracking, changes)
    _join_headings(tracking, changes, list(_ticks(tracking, sample)))
    _note_wraps(tracking, changes)
    ticks = list(_ticks(tracking, sample))
    turns_first = _find_controls(tracking, ticks)
    _categorise(tracking, ticks, changes, turns_first)
    split_by_marker(tracking)
    note_places(tracking, episodes)
    _note_endings(tracking, episodes)
    if len(tracking.types) > MAX_TYPES:
        return f"its grids show {len(tracking.types)} kinds of thing, and objects take {MAX_TYPES}"
    return tracking


def _sample(
    episodes: Sequence[ArrayEpisode], actions: tuple[str, ...]
) -> list[tuple[np.ndarray, list[int]]]:
    """Return the grids and the actions of the starts of some episodes, spread over all."""
    most = min(_SAMPLED_TICKS, _SAMPLED_CELLS // max(it.states[0].size for it in episodes))
    longest, sample = max(1, most // min(len(episodes), 10)), []
    for place in np.random.default_rng(0).permutation(len(episodes)).tolist():
        episode = episodes[place]
        if ticks := min(len(episode), longest, most):
            played = [actions.index(episode.space.actions[it]) for it in episode.actions[:ticks]]
            sample.append((episode.states[: ticks + 1], played))
            most -= ticks
    return sample


def _ticks(tracking: Tracking, sample: list[tuple[np.ndarray, list[int]]]) -> Iterator[_Tick]:
    for grids, actions in sample:
        tracker = Tracker(tracking, grids[0])
        for grid, action, earlier in zip(grids[1:], actions, [-1, *actions], strict=False):
            events = tracker.step(grid, 0)
            cells = [[cell for cell, _ in zip(own, "12", strict=False)] for own in tracker.tracks]
            yield _Tick(action, earlier, events, cells, tracker.shape)


def _signs(event: Event, shape: tuple[int, int]) -> tuple[int, int]:
    if event.old is None or event.new is None:
        return 0, 0
    dx, dy = displacement(event.old, event.new, shape)
    return (dx > 0) - (dx < 0), (dy > 0) - (dy < 0)


def _join_headings(tracking: Tracking, changes: Changes, ticks: list[_Tick]) -> None:
    """Make one type of the layers that become each other, if each has a direction of its own."""
    layers, ways = tracking.layers, defaultdict[int, Counter[tuple[int, int]]](Counter)
    for tick in ticks:
        for event in tick.events:
            if any(way := _signs(event, tick.shape)):
                ways[event.type][way] += 1
    usual = {at: it.most_common(1)[0] for at, it in ways.items()}
    directed = {at: way for at, (way, n) in usual.items() if n > _NEARLY_ALWAYS * ways[at].total()}
    growth = changes.entered.sum(axis=(2, 3)) - changes.left.sum(axis=(2, 3))
    links = []
    for first in directed:
        for second in (it for it in directed if directed[it] != directed[first]):
            swaps = np.flatnonzero((growth[first] < 0) & (growth[second] == -growth[first]))
            near = nearby(changes.left[first, swaps], 1) & changes.entered[second, swaps]
            count = growth[second, swaps[near.any(axis=(1, 2))]].sum()  # cells
            if count > max(1, -0.2 * growth[first].clip(max=0).sum()):
                links.append((count, first, second))
    groups = {at: [at] for at in range(len(layers))}
    for _, first, second in sorted(links, reverse=True):
        joined = sorted({*groups[first], *groups[second]})
        if len({directed[it] for it in joined}) == len(joined):
            groups |= dict.fromkeys(joined, joined)
    types, tracking.types = tracking.types, []
    for group in (it for at, it in groups.items() if at == it[0]):
        info = types[group[0]]
        info.way = directed.get(group[0], (0, 0))
        for at in group:
            layers[at].type, layers[at].heading = (
                len(tracking.types),
                directed[at] if group[1:] else (0, 0),
            )
        if group[1:]:
            others = {it.name for it in layers} | {it.name for it in tracking.types}
            info = TrackedType(
                _shared_name([layers[it].name for it in group], others), moves=True, heading="layer"
            )
        tracking.types.append(info)


def _shared_name(names: list[str], taken: set[str]) -> str:
    columns = zip(*map(str.split, names), strict=False)
    words = [it[0] for it in takewhile(lambda it: len(set(it)) == 1, columns)]
    name = " ".join(words).removesuffix(" +").removesuffix(" facing")
    return name if name and name not in taken else "/".join(names)


def _counts(tracking: Tracking, marks: np.ndarray) -> np.ndarray:
    """Sum [layers, frames, rows, columns] to [types, frames]."""
    sums = np.zeros((len(tracking.types), marks.shape[1]), int)
    np.add.at(sums, [it.type for it in tracking.layers], marks.sum(axis=(2, 3)))
    return sums


def _note_wraps(tracking: Tracking, changes: Changes) -> None:
    """A type keeps its objects if far more often as many come as go, than their count changes."""
    entered, left = (_counts(tracking, it) for it in (changes.entered, changes.left))
    for info, came, went in zip(tracking.types, entered, left, strict=True):
        has_changed = came + went > 0
        info.wraps = info.moves and bool((came == went)[has_changed].mean() > _CONSERVED)


def _steps(ticks: list[_Tick], types: Sequence[int]) -> controls.Steps:
    """Return the moves of some types, of which there is one object at a time."""
    rows = []
    for tick in ticks:
        own = [it for it in tick.events if it.type in types]
        if any(tick.cells[it] for it in types) and all(it.before and it.after for it in own):
            rows.append(
                (tick.action, tick.earlier, *(_signs(own[0], tick.shape) if own else (0, 0)))
            )
    table = np.array(rows, int).reshape(-1, 4)
    return controls.Steps(table[:, 0], table[:, 2:], table[:, 1])


def _find_controls(tracking: Tracking, ticks: list[_Tick]) -> bool:
    """Mark the avatars and order the actions. Tell whether the avatar turns before it moves."""
    names, avatars = tracking.space.actions, list[int]()
    counts = np.array([list(map(len, it.cells)) for it in ticks]).T
    single = [at for at, it in enumerate(tracking.types) if it.moves and counts[at].max() == 1]
    scores = {it: controls.controllability(_steps(ticks, [it]), len(names)) for it in single}
    for number in sorted(single, key=lambda it: -scores[it]):
        if (scores[number] or avatars) and not (counts[number] * counts[avatars].sum(axis=0)).any():
            avatars.append(number)
            tracking.types[number].category = "avatar"
    steps = _steps(ticks, avatars)
    directed = controls.directed_actions(steps, len(names))
    pressed = [it.action for it in ticks]
    acted = [any(event.type in avatars for event in it.events) for it in ticks]
    presses = np.maximum(1, np.bincount(pressed, minlength=len(names)))
    shares, events = (
        np.bincount(pressed, it, len(names)) / presses
        for it in (acted, [len(it.events) for it in ticks])
    )
    others = [it for it in np.argsort(events, kind="stable").tolist() if it not in directed]
    idle = next((it for it in others if shares[it] <= _SELDOM * shares.max()), None)
    buttons = [it for it in reversed(others) if it != idle]
    ordered = ["" if it is None else names[it] for it in (idle, *directed, *buttons)]
    tracking.actions = (*ordered, *[""] * (len(ACTIONS) - len(ordered)))
    tracking.stickiness = controls.stickiness(steps, directed)
    tracking.obeys_at_once, turns_first = controls.obedience(steps, directed)
    return turns_first


def _categorise(
    tracking: Tracking, ticks: list[_Tick], changes: Changes, turns_first: bool
) -> None:
    types, tally = tracking.types, Counter[tuple[int, str]]()
    avatars = [at for at, it in enumerate(types) if it.category == "avatar"]
    ways, offsets = defaultdict[int, set[object]](set), defaultdict[int, set[object]](set)
    for tick in ticks:
        here = next((cell for it in avatars for cell in tick.cells[it]), None)
        for event in tick.events:
            cell = event.new if event.old is None else event.old
            offset = (
                (9, 9) if here is None or cell is None else displacement(here, cell, tick.shape)
            )
            distance, way = abs(offset[0]) + abs(offset[1]), _signs(event, tick.shape)
            kind = "birth" if event.old is None else "removal" if event.new is None else "move"
            tally[event.type, kind] += 1
            tally[event.type, f"{kind} at the avatar"] += distance <= (2 if kind == "birth" else 0)
            offsets[event.type] |= {offset} if kind == "birth" else set()
            if any(way) and event.before and event.after and any(event.before.last_move):
                tally[event.type, "repeat"] += event.before.last_move == event.after.last_move
                tally[event.type, "later move"] += 1
                tally[event.type, "slanted"] += all(way)
                ways[event.type].add(way)
    crowds = _counts(tracking, changes.present).max(axis=1)

    def mostly(number: int, part: str, whole: str, share: float = _NEARLY_ALWAYS) -> bool:
        return tally[number, part] > share * tally[number, whole] > 0

    for number, info in enumerate(types):
        if info.category == "avatar":
            continue
        if mostly(number, "move at the avatar", "move") and not mostly(
            number, "birth at the avatar", "birth"
        ):
            info.category = "movable"
        elif mostly(number, "birth at the avatar", "birth") and tally[number, "birth"] > 2:
            info.category = "from_avatar"
        elif info.moves:
            info.category = "npc"
        elif mostly(number, "removal at the avatar", "removal"):
            info.category = "resource"
        elif crowds[number] <= SCENERY_CROWD:
            info.category = "portal"
        goes_straight = len(ways[number]) > 1 and mostly(number, "repeat", "later move", _USUALLY)
        if goes_straight and not info.heading and info.category != "movable":
            info.heading = "move"
        info.bounces = info.heading == "move" and mostly(number, "slanted", "later move", _USUALLY)
    is_aimed = any(
        it.category == "from_avatar" and len(offsets[at]) > 2 for at, it in enumerate(types)
    )
    for number in avatars:
        types[number].heading = types[number].heading or "action" * (turns_first or is_aimed)


def _note_endings(tracking: Tracking, episodes: Sequence[ArrayEpisode]) -> None:
    """Decide which endings without an outcome a planner should seek, and which it should shun.

    It seeks those that pay, if they usually pay more than any other step. If steps cost on average,
    and no ending costs more than some step does, it seeks them all.
    """
    ended = [it for it in episodes if it.terminated and len(it)]
    rewards = np.concatenate([it.rewards[: len(it) - it.terminated] for it in episodes])
    lasts = np.array([it.rewards[-1] for it in ended])
    usual = rewards.mean() if len(rewards) else 0.0
    paid = lasts[lasts > 0]
    tracking.paying_endings_win = bool(len(paid) and np.median(paid) > rewards.max(initial=0))
    tracking.endings_win = bool(usual < 0 and len(lasts) and lasts.min() >= rewards.min())
    shown = {it: Counter[str | None]() for it in ("win", "loss")}
    for episode in ended:
        shown[tracking.outcome_of(episode.outcome, episode.rewards[-1])][episode.outcome] += 1
    win, loss = (it.most_common(1)[0][0] if it else None for it in shown.values())
    tracking.shown_outcomes = win, loss  # type: ignore[assignment]
