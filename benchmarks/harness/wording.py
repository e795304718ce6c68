"""How the results page writes the cells of a CSV file."""

from decimal import Decimal

RANGE = " to "  # a figure that was copied from earlier docs may be a range
MISSING = "not run"


def number(cell: str) -> str:
    """Write a count in full, a share with up to three decimals, and else three digits."""
    if not cell:
        return MISSING
    values = map(Decimal, cell.split(RANGE))
    return RANGE.join(_rounded(it, 3 if abs(it) <= 1 else 2 - it.adjusted()) for it in values)


def points(cell: str) -> str:
    """Write a share in percent, without the sign for it."""
    return _rounded(Decimal(cell).scaleb(2), 1) if cell else MISSING


def _rounded(value: Decimal, most_places: int) -> str:
    """Never add a digit that the cell lacks."""
    return f"{value:z,.{max(0, min(most_places, -int(value.as_tuple().exponent)))}f}"
