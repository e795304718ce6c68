"""An observation as text: the board, a legend and a status line."""

import string
from collections.abc import Callable

from fml_engine.contract.observation import Observation, space_of
from fml_engine.contract.rendering.looks import COMMONEST, Look, Looks, in_drawing_order

_OF_COLOUR = {COMMONEST["floor"]: ".", COMMONEST["static"]: "#"}


def draw_text(
    seen: Observation, looks: Looks, paint: Callable[[str, Look], str] = lambda symbol, _: symbol
) -> str:
    """Each cell shows its topmost sprite. `paint` may add a terminal's colours to a symbol."""
    block = seen.block_size
    columns, rows = seen.width // block, seen.height // block
    board: list[list[Look | None]] = [[None] * columns for _ in range(rows)]
    for look, (x, y, w, h, *_) in in_drawing_order(seen, looks):
        for row in _span(y, h, block, rows):
            for column in _span(x, w, block, columns):
                board[row][column] = look
    symbols, shown = _symbols(looks), {look for row in board for look in row}
    for name in sorted(it.name for it in shown if it and symbols[it.name] == "?"):
        taken = {symbols[it.name] for it in shown if it}  # it borrows from a type that is absent
        free = (it for it in name + string.ascii_letters if it.isalpha() and it not in taken)
        symbols[name] = next(free, "?")
    painted = {look: paint(symbols[name], look) for name, look in looks.items() if look in shown}
    lines = [" ".join(painted[look] if look else " " for look in row).rstrip() for row in board]
    legend = "  ".join(f"{painted[look]} {look.name}" for look in reversed(painted))
    return "\n".join([*lines, legend, status(seen)])


def list_values(seen: Observation) -> str:
    assert seen.values is not None
    pairs = zip(space_of(seen).sensors, seen.values, strict=True)
    return "\n".join(
        [*(f"{gauge.name} {gauge.word(value)}" for gauge, value in pairs), status(seen)]
    )


def status(seen: Observation) -> str:
    parts = [f"tick {seen.tick}", f"score {seen.score:g}"]
    if seen.health:
        parts.append(f"health {seen.health}")
    parts += [f"{name} {amount}" for name, amount in seen.resources.items()]
    if seen.done:
        parts.append(seen.outcome or "over")
    return "  ".join(parts)


def _span(start: float, length: float, block: int, cells: int) -> range:
    """Return the cells that a sprite mostly covers along one axis, at least that of its centre."""
    count = max(1, round(length / block))
    first = int((start + length / 2 - (count - 1) * block / 2) // block)
    return range(max(first, 0), min(first + count, cells))


def _symbols(looks: Looks) -> dict[str, str]:
    """Give each type the first free letter of its name, so that no sprite's coming changes one."""
    symbols: dict[str, str] = {}
    for name in sorted(looks):
        if looks[name].shape == "avatar":
            symbols[name] = "@"
            continue
        letters = [it for c in name if c in string.ascii_letters for it in (c, c.swapcase())]
        choices = (*letters, *string.ascii_letters, *string.digits)
        symbols[name] = next((it for it in choices if it not in symbols.values()), "?")
    return {name: _OF_COLOUR.get(look.colour, symbols[name]) for name, look in looks.items()}
