"""A first look at a sheet's cells, which tests what the names of its columns suggest."""

from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa

from fml_datasets.logs.cells import FLAGS
from fml_datasets.logs.sheets import Sheet

_ROWS = 2_000


class Peek:
    def __init__(self, sheet: Sheet) -> None:
        self._columns = sheet.columns

    def are_flags(self, index: int) -> bool:
        return all(it in (0, 1, "", *FLAGS) for it in self._cells(index))

    def are_arrays(self, index: int) -> bool:
        return any(str(it).startswith(("[", "(", "array(", "tensor(")) for it in self._cells(index))

    def chain_share(
        self, now: int, later: int, episode: int | None, step: int | None
    ) -> float | None:
        """Return the share of rows whose `later` is the `now` of the next row, read up or down.

        It is None if no two rows follow each other.
        """
        roles = {"now": now, "later": later, "episode": episode, "step": step}
        table = pd.DataFrame(
            {name: 0 if it is None else self._cells(it) for name, it in roles.items()}
        )
        if table.step.dtype != object:
            table = table.sort_values("step", kind="stable")
        shifted = [table.groupby("episode", sort=False).now.shift(it) for it in (1, -1)]
        shares = [(table.later == it)[it.notna()].mean() for it in shifted]
        return None if pd.isna(shares[0]) else float(max(shares))

    def _cells(self, index: int) -> list[Any]:
        """Return the first cells, as numbers where they are such, and else as text."""
        column = self._columns[index][:_ROWS]
        with suppress(pa.ArrowException):
            return list(column.cast(pa.float64()).fill_null(0).to_pylist())
        return [_plain(it) for it in column.to_pylist()]


def _plain(cell: object) -> object:
    text = "" if cell is None else str(cell).strip().lower()
    with suppress(ValueError):
        return float(text)
    return text
