"""Give each observed move and turn a label, in the frame of the object that made it."""

from collections import Counter

import numpy as np
import pandas as pd

from fml.models.core.table import Integers
from fml.models.objects.compiled.codes import MAX_MOVES, Frame, MoveKind, Turn
from fml.models.objects.schema import Move, ObjectType
from fml.models.objects.tracks import Tracks
from fml.models.objects.units import roundest, step_in_pixels

_MOST_EXITS = 12  # of one type in a level; landing on a commoner type is coincidence


def forwards(
    tracks: Tracks, types: list[ObjectType], events: pd.DataFrame, heading: tuple[str, str]
) -> tuple[Integers, Integers]:
    """Return fx and fy, each [events]: forward for each object, as `compiled.actors.wake` sets it.

    `heading` names the two columns of `events` that hold the heading.
    """
    frames = np.array([info.frame for info in types])[events["type"]]
    ox, oy = (np.where(frames == Frame.ABSOLUTE, 0, events[name]) for name in heading)
    upright = abs(oy) > abs(ox)
    fx, fy = np.where(upright, 0, np.where(ox < 0, -1, 1)), np.where(upright, np.sign(oy), 0)
    ax, ay = tracks.at(events, "ax"), tracks.at(events, "ay")
    pressed = (frames == Frame.ACTION) & (ax != ay)
    return np.where(pressed, ax, fx).astype(int), np.where(pressed, ay, fy).astype(int)


def steps_of(tracks: Tracks, types: list[ObjectType], events: pd.DataFrame) -> Integers:
    """Return the step of each event's object, in pixels."""
    by_size, sizes = pd.factorize(tracks.at(events, "block"))
    steps = [[step_in_pixels(info.step, size) for size in sizes] for info in types]
    return np.asarray(np.array(steps, int).reshape(len(types), -1)[events["type"], by_size])


def label_moves(
    tracks: Tracks, types: list[ObjectType], changes: pd.DataFrame
) -> tuple[list[Move], Integers]:
    """Return the distinct moves, staying first and then by frequency, and each change's label.

    A long move to the edge behind is a wrap, and one onto a rare unmoving type is a jump. All else
    is a step. Past `MAX_MOVES`, a rare move takes the label of the nearest one.
    """
    fx, fy = forwards(tracks, types, changes, ("old_ox", "old_oy"))
    x, y, w, h = (changes[name].to_numpy(int) for name in "xywh")
    dx, dy = x - changes["old_x"].to_numpy(), y - changes["old_y"].to_numpy()
    forward, side = dx * fx + dy * fy, dx * abs(fy) + dy * abs(fx)
    blocks, step = tracks.at(changes, "block"), steps_of(tracks, types, changes)

    far = np.maximum(abs(dx), abs(dy)) > np.maximum(2 * step, blocks)
    position = np.where(fx != 0, x, y)
    far_edge = np.where(fx != 0, tracks.at(changes, "width") - w, tracks.at(changes, "height") - h)
    wraps = far & (side == 0) & (forward < 0) & (position == np.where(fx + fy > 0, 0, far_edge))
    onto = np.full(len(changes), -1)
    odd = (abs(dx) + abs(dy) > step) & ~wraps
    onto[odd] = _landing_types(tracks, changes[odd])
    onto[~np.isin(onto, onto[far])] = -1  # a short hop is a jump if long ones end alike
    kind = np.where(wraps, MoveKind.WRAP, np.where(onto >= 0, MoveKind.JUMP, MoveKind.STEP))

    columns = {"kind": kind, "onto": onto, "step": step, "forward": forward, "side": side}
    groups = pd.DataFrame(columns).groupby(list(columns))
    sizes = groups.size()
    observed = [_move(*key) for key in sizes.index]
    counts: Counter[Move] = Counter()
    for move, count in zip(observed, sizes, strict=True):
        counts[move] += count
    moves = [Move(), *(move for move, _ in counts.most_common() if move != Move())][:MAX_MOVES]
    labels = np.array([_nearest(move, moves) for move in observed], int)
    return moves, labels[groups.ngroup().to_numpy(int)]


def _move(kind: int, onto: int, step: int, forward: int, side: int) -> Move:
    if kind != MoveKind.STEP:
        return Move(MoveKind(kind), onto=max(int(onto), 0))
    ahead, aside = (
        float(np.sign(pixels) * roundest([(abs(pixels), step)])) for pixels in (forward, side)
    )
    return Move(MoveKind.STEP, ahead, aside)


def _nearest(move: Move, moves: list[Move]) -> int:
    def distance(label: int) -> float:
        other = moves[label]
        unlike = (other.kind, other.onto) != (move.kind, move.onto)
        return 1e9 * unlike + abs(other.forward - move.forward) + abs(other.side - move.side)

    return min(range(len(moves)), key=distance)


def _landing_types(tracks: Tracks, jumps: pd.DataFrame) -> Integers:
    """Return the rarest unmoving type at the end of each jump, or -1."""
    places = tracks.starts[~tracks.starts["type"].isin(tracks.changes["type"].unique())]
    places = places.assign(
        episode=tracks.at(places, "episode"),
        crowd=places.groupby(["frame", "type"])["id"].transform("size"),
    )
    keys = ["episode", "x", "y"]
    rare = places[places["crowd"] <= _MOST_EXITS]
    places = rare.sort_values("crowd", kind="stable").drop_duplicates(keys)
    ends = jumps[["x", "y"]].assign(episode=tracks.at(jumps, "episode"))
    return np.asarray(ends.merge(places, on=keys, how="left")["type"].fillna(-1), int)


def label_turns(tracks: Tracks, types: list[ObjectType], changes: pd.DataFrame) -> Integers:
    """Return each change's `Turn`: of those that fit it, the one that fits most of its type's."""
    labels = np.zeros(len(changes), int)
    turned = (changes[["ox", "oy"]].to_numpy() != changes[["old_ox", "old_oy"]].to_numpy()).any(1)
    turns = changes[turned]
    dx, dy = turns["x"] - turns["old_x"], turns["y"] - turns["old_y"]
    length = np.maximum(np.hypot(dx, dy), 1)
    headings = {
        Turn.TO_FORWARD: forwards(tracks, types, turns, ("old_ox", "old_oy")),
        Turn.REVERSE: (-turns["old_ox"], -turns["old_oy"]),
        Turn.TO_MOVE: (dx / length, dy / length),
        **{Turn.UP: (0, -1), Turn.LEFT: (-1, 0), Turn.DOWN: (0, 1), Turn.RIGHT: (1, 0)},
    }
    errors = {it: np.hypot(turns["ox"] - x, turns["oy"] - y) for it, (x, y) in headings.items()}
    fits = pd.DataFrame(errors) < 0.1
    popularity = (fits.groupby(turns["type"]).transform("sum") * fits).to_numpy(int)
    choices = np.array(list(headings))[popularity.argmax(axis=1)]
    labels[turned] = np.where(popularity.any(axis=1), choices, Turn.KEEP)
    return labels
