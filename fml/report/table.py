"""A table of text, for the terminal, LaTeX and HTML."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    label_columns: int = 1  # the first ones, which are aligned left; numbers follow


def table_of(title: str, rows: Sequence[Mapping[str, str | None]], labels: int = 1) -> Table:
    """Make a table of rows by heading. A column that is None throughout is left out."""
    header = [key for key in (rows[0] if rows else ()) if any(it[key] is not None for it in rows)]
    return Table(title, header, [[row[key] or "n/a" for key in header] for row in rows], labels)
