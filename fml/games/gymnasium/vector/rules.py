"""Tell compiled code the actions of an environment, and the form of its observations."""

from typing import Any

import numpy as np

from fml.games.gymnasium.vector.compiled import layout
from fml.games.gymnasium.vector.first_states import FirstState
from fml.games.gymnasium.views import View
from fml_engine.contract.compiled.jit import Bytes

_NO_LIMIT = 2**62


def blank_of(view: View, sample: FirstState) -> np.ndarray:
    """Return the board of an observation whose cells are all 0, or room for its values."""
    if view.layout:
        shown, key = view.layout.shown(np.zeros(view.shape, np.int32), {}), view.layout.board.key
        return np.asarray(shown if key is None else shown[key])
    if view.has_objects or sample.drawing:
        return np.zeros(view.space.shape, view.space.dtype)
    return np.zeros(view.space.shape or 1)


def rules_of(
    view: View,
    sample: FirstState,
    names: tuple[str, ...],
    own_names: tuple[str, ...],
    max_ticks: int | None,
) -> Bytes:
    """Return a `Rules` record. `names` are the environment's actions, and `own_names` a state's."""
    record = np.zeros(1, layout.RULES)
    rules, blank = record[0], blank_of(view, sample)
    rules.max_ticks = min(max_ticks or _NO_LIMIT, _NO_LIMIT)
    rules.action_count, rules.actions[: len(names)] = len(names), list(map(own_names.index, names))
    rules.always_legal = 1 << own_names.index("NIL") if "NIL" in names else 0
    rules.waits_if_illegal = sample.readout.waits_if_illegal
    rules.shows = layout.SPRITES if view.has_objects else layout.VALUES
    if sample.drawing or view.has_objects:
        board = blank.transpose(view.layout.axes) if view.layout else blank
        (rules.rows, rules.columns), strides = board.shape[:2], board.strides
        rules.row_bytes, rules.column_bytes = strides[:2]
    if sample.drawing:
        rules.shows, rules.value_bytes = layout.GRID, blank.itemsize
        rules.is_boolean = blank.dtype == bool
        channels = [
            (weight, low, at * strides[-1]) for at, (weight, low) in enumerate(_packing(view))
        ]
        rules.channel_count = len(channels)
        are_bits = _packing(view) == [(1 << it, 0) for it in range(len(channels))]
        rules.bit_bytes = strides[-1] if are_bits and blank.itemsize == 1 else 0
        rules.channels[: len(channels)] = sorted(channels, key=lambda it: it[0])[::-1]
    return record.view(np.uint8)


def _packing(view: View) -> list[tuple[int, Any]]:
    """Return the weight and the lowest value of each channel."""
    if view.has_objects:
        return [(1 << it, 0) for it in range(len(view.channels))]
    if view.layout and view.layout.weights:
        return list(zip(view.layout.weights, view.layout.board.low, strict=True))
    return [(1, 0)]
