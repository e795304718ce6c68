"""A benchmark's CSV file: a row for each case or summary, and where each row comes from."""

import csv
import io
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fml_engine.contract.errors import InputError
from fml_engine.contract.files import write_atomically

Row = dict[str, Any]
PROVENANCE = "commit", "date", "hardware", "source"


@dataclass
class Result:
    """The rows of a file by their case, with each cell as it is written."""

    name: str
    rows: dict[str, dict[str, str]]

    def cell(self, case: str, column: str) -> str:
        try:
            return self.rows[case][column]
        except KeyError:
            raise InputError(f"{self.name}.csv has no {column!r} for the case {case!r}") from None

    def distinct(self, column: str) -> list[str]:
        return list(dict.fromkeys(row[column] for row in self.rows.values()))

    @property
    def copied(self) -> bool:
        """Whether the figures were taken from earlier docs, and not written by a run."""
        return any(source.startswith("copied") for source in self.distinct("source"))

    @property
    def origin(self) -> str:
        return ", ".join(self.distinct("commit")) + ", copied" * self.copied


def write_result(path: Path, rows: list[Row]) -> None:
    figures = dict.fromkeys(key for row in rows for key in row if key not in PROVENANCE)
    text = io.StringIO()
    writer = csv.DictWriter(text, [*figures, *PROVENANCE], lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _written(value) for key, value in row.items()} for row in rows)
    write_atomically(path, text.getvalue().encode())


def read_results(folder: Path) -> dict[str, Result]:
    results = {}
    for path in sorted(folder.glob("*.csv")):
        rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
        results[path.stem] = Result(path.stem, {row["case"]: row for row in rows})
    return results


def _written(value: object) -> object:
    """Write a real number with four significant digits, and without an exponent."""
    if not isinstance(value, float) or not math.isfinite(value):
        return value
    places = 3 - math.floor(math.log10(abs(value) or 1))
    return f"{round(value, places):z.{max(places, 0)}f}"
