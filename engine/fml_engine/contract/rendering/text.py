"""A board as text, with a legend."""

import string
from collections.abc import Callable

from fml_engine.contract.board import Board
from fml_engine.contract.rendering.looks import COMMONEST, Look, Looks, in_drawing_order

_OF_COLOUR = {COMMONEST["floor"]: ".", COMMONEST["static"]: "#"}


def draw_text(
    board: Board, looks: Looks, paint: Callable[[str, Look], str] = lambda symbol, _: symbol
) -> str:
    """Each cell shows its topmost sprite. `paint` may add a terminal's colours to a symbol."""
    block = board.block_size
    columns, rows = board.width // block, board.height // block
    cells: list[list[Look | None]] = [[None] * columns for _ in range(rows)]
    for look, (x, y, w, h, *_) in in_drawing_order(board, looks):
        for row in _span(y, h, block, rows):
            for column in _span(x, w, block, columns):
                cells[row][column] = look
    symbols, shown = _symbols(looks), {look for row in cells for look in row}
    for name in sorted(it.name for it in shown if it and symbols[it.name] == "?"):
        taken = {symbols[it.name] for it in shown if it}  # it borrows from a type that is absent
        free = (it for it in name + string.ascii_letters if it.isalpha() and it not in taken)
        symbols[name] = next(free, "?")
    painted = {look: paint(symbols[name], look) for name, look in looks.items() if look in shown}
    lines = [" ".join(painted[look] if look else " " for look in row).rstrip() for row in cells]
    legend = "  ".join(f"{painted[look]} {look.name}" for look in reversed(painted))
    return "\n".join([*lines, legend])


def _span(start: float, length: float, block: int, cells: int) -> range:
    """Return the cells that a sprite mostly covers along one axis, at least that of its centre."""
    count = max(1, round(length / block))
    first = int((start + length / 2 - (count - 1) * block / 2) // block)
    return range(max(first, 0), min(first + count, cells))


def _symbols(looks: Looks) -> dict[str, str]:
    """Give each type the first free letter of its name, whether or not it is on the board."""
    symbols: dict[str, str] = {}
    for name in sorted(looks):
        if looks[name].shape == "avatar":
            symbols[name] = "@"
            continue
        letters = [it for c in name if c in string.ascii_letters for it in (c, c.swapcase())]
        choices = (*letters, *string.ascii_letters, *string.digits)
        symbols[name] = next((it for it in choices if it not in symbols.values()), "?")
    return {name: _OF_COLOUR.get(look.colour, symbols[name]) for name, look in looks.items()}
