"""Choose what a model remembers of earlier steps, by the description length of all its targets.

The action, and then each sensor, is tried with all its last `MOST_STEPS` values. It is kept if that
saves a quarter of some target's bits, as in the dependency analysis, with as few steps as suffice.
"""

from collections.abc import Callable, Iterable

import numpy as np

from fml.models.arrays.compiled.layout import MAX_CUSTOM, THE_ACTION, Array
from fml.models.arrays.schema import Earlier
from fml.models.arrays.transitions import Transitions
from fml.models.factored.target_data import TargetData

MOST_STEPS = 4
_MOST_SENSORS = 32  # of a world with more, only the actions are tried
_SAVED_SHARE, _LEAST_SAVED = 0.25, 64.0  # of a target's bits
_AS_WELL = 0.9  # of the bits that all steps save
_PRECISION = 0.01  # of the spread of a change; a trend that comes closer saves nothing more


def choose_history(
    data: Transitions, targets: Callable[[Transitions], Iterable[TargetData]]
) -> list[Earlier]:
    """Return what is worth remembering. `targets` makes their data with what `data` remembers."""

    def bits_with(history: list[Earlier]) -> Array:
        data.remember(history)
        return np.array([_bits(it, data.tree_free) for it in targets(data)])

    sensors = len(data.schema.space.sensors)
    kept, bits = list[Earlier](), bits_with([])
    for source in (THE_ACTION, *range(sensors if sensors <= _MOST_SENSORS else 0)):
        room = min(MOST_STEPS, MAX_CUSTOM - len(data.schema.custom_sensors) - len(kept))
        if not room or bits.max() < _LEAST_SAVED:
            break
        steps = [Earlier(source, it + 1) for it in range(room)]
        saved = bits - bits_with(kept + steps)
        if (helped := saved > np.maximum(_SAVED_SHARE * bits, _LEAST_SAVED)).any():
            for order in range(1, room + 1):
                shorter = bits_with(kept + steps[:order])
                if ((bits - shorter)[helped] >= _AS_WELL * saved[helped]).all():
                    kept, bits = kept + steps[:order], shorter
                    break
    return kept


def _bits(data: TargetData, tree_free: bool) -> float:
    """Return the bits of the labels and, with a trend, those of its residuals' size."""
    bits = data.bits(tree_free) if data.varies else 0.0
    if data.changes is None:
        return bits
    precision = _PRECISION * float(data.changes.std())
    if data.target.scatter <= precision:
        return 0.0
    return bits + len(data.changes) * float(np.log2(data.target.scatter / precision))
