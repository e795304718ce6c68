"""Find the layers of a world's grids, and count how their cells change.

A channel is a layer. One that is only ever on together with another, and appears with it, tells
how that one looks: the two make one layer. A symbol is a layer, but for the background: the
commonest of those that take part in at least a tenth as many changes as any.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np

from fml.models.tracked.schema import Layer
from fml_engine.contract.space import Space

_USUALLY = 0.5
_NEARLY_ALWAYS = 0.8


class Changes:
    """Where each layer was in some episodes.

    Attributes:
        present: [layers, frames, rows, columns].
        entered, left: [layers, transitions, rows, columns].
    """

    def __init__(self, layers: Sequence[Layer], episodes: Sequence[np.ndarray]) -> None:
        """An episode is [frames, rows, columns]. Smaller boards are padded with no layer."""
        shape = np.max([it.shape[1:] for it in episodes], axis=0)
        parts = []
        for grids in episodes:
            padding = [(0, 0), (0, 0), *((0, it) for it in shape - grids.shape[1:])]
            parts.append(np.pad([grids & it.mask == it.value for it in layers], padding))
        self.present = np.concatenate(parts, axis=1)
        self._before = np.concatenate([it[:, :-1] for it in parts], axis=1)
        self.entered = np.concatenate([it[:, 1:] & ~it[:, :-1] for it in parts], axis=1)
        self.left = np.concatenate([it[:, :-1] & ~it[:, 1:] for it in parts], axis=1)

    def mobility(self) -> np.ndarray:
        """Return [layers]: the share of the cells entered that moves could explain.

        Such a cell is near one that the layer had, and in the same tick it leaves as many. A layer
        that was nowhere before cannot have moved, and those ticks do not count.
        """
        shares = []
        for before, entered, left in zip(self._before, self.entered, self.left, strict=True):
            ticks = entered.any(axis=(1, 2)) & before.any(axis=(1, 2))
            reached = (entered[ticks] & nearby(before[ticks])).sum(axis=(1, 2))
            moves = np.minimum(reached, left[ticks].sum(axis=(1, 2)))
            shares.append(moves.sum() / max(1, entered[ticks].sum()))
        return np.array(shares)


def nearby(marks: np.ndarray, reach: int = 2) -> np.ndarray:
    """Return the cells within reach of a marked one, on a torus. The last two axes are the grid."""
    for axis in (-1, -2):
        marks = np.logical_or.reduce([np.roll(marks, it, axis) for it in range(-reach, reach + 1)])
    return marks


def find_layers(
    space: Space, episodes: Sequence[np.ndarray], numbers: Counter[int]
) -> tuple[list[Layer], int]:
    """Return the layers and the background. `numbers` counts the cells of all data by number."""
    if space.channels:
        return _of_channels(space.channels, episodes, numbers), 0
    changes = Counter[int]()
    for grids in episodes:
        has_changed = grids[1:] != grids[:-1]
        changes.update([*grids[1:][has_changed].tolist(), *grids[:-1][has_changed].tolist()])
    least = max(changes.values(), default=0) / 10
    background = next(it for it, _ in numbers.most_common() if changes[it] >= least)
    return [
        Layer(space.symbol(it), -1, it) for it in sorted(numbers) if it != background
    ], background


def _of_channels(
    names: Sequence[str], episodes: Sequence[np.ndarray], numbers: Counter[int]
) -> list[Layer]:
    plain = [Layer(name, 1 << at, 1 << at) for at, name in enumerate(names)]
    plain = [it for it in plain if any(number & it.mask for number in numbers)]
    entered = Changes(plain, episodes).entered if plain else np.zeros(0)
    looks: dict[int, list[Layer]] = {}  # by the place of the channel that they belong to
    for place in np.argsort(
        [sum(n for it, n in numbers.items() if it & one.mask) for one in plain], kind="stable"
    )[::-1].tolist():
        layer, arrivals = plain[place], entered[place].sum()
        for host in looks:
            is_within = all(it & plain[host].mask for it in numbers if it & layer.mask)
            if is_within and (entered[place] & entered[host]).sum() > _USUALLY * arrivals:
                looks[host].append(layer)
                break
        else:
            looks[place] = []
    layers = []
    for host, others in sorted(looks.items()):
        parts = [plain[host], *others]
        mask = sum(it.mask for it in parts)
        for value in sorted({it & mask for it in numbers if it & plain[host].mask}):
            layers.append(
                Layer(" + ".join(it.name for it in parts if it.mask & value), mask, value)
            )
    return layers


def note_hidden(layers: list[Layer], episodes: Sequence[np.ndarray], moves: Sequence[bool]) -> None:
    """Let each moving layer hide the unmoving ones that nearly always come back when it leaves."""
    movers = {at for at, it in enumerate(moves) if it}

    @cache
    def shown(number: int) -> frozenset[int]:
        return frozenset(at for at, it in enumerate(layers) if number & it.mask == it.value)

    outcomes = Counter[tuple[int, int, bool]]()  # mover, what it came onto, and if that came back
    for grids in episodes if movers else ():
        covered: dict[tuple[int, int], list[tuple[int, int]]] = {}
        for tick, row, column in np.argwhere(grids[1:] != grids[:-1]).tolist():
            old, new = map(shown, grids[tick : tick + 2, row, column].tolist())
            if not new & movers:
                outcomes.update((*it, it[1] in new) for it in covered.pop((row, column), ()))
            elif beneath := old - new - movers:
                covered[row, column] = list(product(new & movers, beneath))
    for mover, under in product(sorted(movers), range(len(layers))):
        own = [outcomes[mover, under, back] for back in (False, True)]
        by_any = [sum(outcomes[it, under, back] for it in movers) for back in (False, True)]
        gone, back = own if any(own) or layers[mover].mask != -1 else by_any
        if back > _NEARLY_ALWAYS * (gone + back):
            layers[mover].hides.append(under)
