"""Write an observation over a blank one, as `View.show` would make it."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from fml.games.gymnasium.vector.compiled.layout import Rules, Start
from fml_engine.contract.compiled.facts import Facts
from fml_engine.contract.compiled.jit import Bytes, entry, kernel


@kernel
def show_sprites(rules: Rules, start: Start, facts: Facts, shown: Bytes) -> None:
    rows, columns = rules.rows, rules.columns
    row_bytes, column_bytes = rules.row_bytes, rules.column_bytes
    own, is_as_wide = np.uint32(start.columns), start.columns == columns and start.rows <= rows
    for index in range(facts.sprite_count):
        cell, channel = facts.sprites[index].cell, start.channels[facts.sprites[index].type]
        if channel >= 0 and is_as_wide:
            shown[np.uint64(cell * column_bytes + channel)] = 1
        elif channel >= 0:
            row = int(np.uint32(cell) // own)
            column = cell - row * int(own)
            if row < rows and column < columns:
                shown[row * row_bytes + column * column_bytes + channel] = 1


@kernel
def show_values(facts: Facts, shown: Bytes) -> None:
    values = shown.view(np.float64)
    for index in range(min(facts.value_count, len(values))):
        values[index] = facts.values[index]


@kernel
def show_grid(rules: Rules, start: Start, canvas: Bytes, shown: Bytes) -> None:
    """Unpack the channels of each cell whose number is not 0."""
    cells, columns = canvas.view(np.int64), min(start.columns, rules.columns)
    row_bytes, column_bytes, bit_bytes = rules.row_bytes, rules.column_bytes, rules.bit_bytes
    others = -1 << rules.channel_count if bit_bytes else -1
    for row in range(min(start.rows, rules.rows)):
        first = row * start.columns
        for column in range(columns):
            number, at = cells[np.uint64(first + column)], row * row_bytes + column * column_bytes
            if number & others:
                _unpack(rules, number, shown, at)
                continue
            while number:
                shown[np.uint64(at + trailing_zeros(number) * bit_bytes)] = 1
                number &= number - 1


@kernel
def _unpack(rules: Rules, rest: int, shown: Bytes, at: int) -> None:
    for index in range(rules.channel_count):
        channel = rules.channels[index]
        if not 0 <= rest < channel.weight:
            value = 1 if 0 <= rest - channel.weight < channel.weight else rest // channel.weight
            rest, value = rest - value * channel.weight, value + channel.low
            shown[at + channel.offset] = int(value != 0) if rules.is_boolean else value & 255
            for byte in range(1, rules.value_bytes):
                shown[at + channel.offset + byte] = value >> 8 * byte & 255
            if not rest:
                return


@entry()
def look_up(legend: Bytes, state: Bytes, memory: Bytes, canvas: Bytes) -> None:
    """The `draw` of a state that holds its cells. The legend is their offset, then the symbols."""
    words, cells = legend.view(np.int64), canvas.view(np.int64)
    places = state[words[0] : words[0] + len(canvas)].view(np.float64)
    for cell in range(len(cells)):
        cells[cell] = words[1 + int(places[cell])]
