"""Build `docs/results.md` from its template and the CSV files."""

from collections.abc import Callable

import jinja2

from fml_engine.contract.files import write_atomically
from harness import paths, targets, wording
from harness.results import Result, read_results


class Figures:
    """One row of a result, as the template writes it."""

    def __init__(self, result: Result, case: str) -> None:
        self._result, self._case = result, case

    def __getitem__(self, column: str) -> str:
        return wording.number(self._result.cell(self._case, column))

    def percent(self, column: str) -> str:
        return wording.points(self._result.cell(self._case, column))

    def interval(self, column: str, percent: bool = False) -> str:
        """Write a figure with its 95% interval, if it has one."""
        write: Callable[[str], str] = self.percent if percent else self.__getitem__
        value, low, high = (write(column + end) for end in ("", "_low", "_high"))
        return value if wording.MISSING in (low, high) else f"{value} ({low} to {high})"


def render(results: dict[str, Result]) -> str:
    def source(*names: str) -> str:
        return ", ".join(f"`{name}` ({results[name].origin})" for name in names)

    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["number"] = wording.number
    measured = [it for it in results.values() if not it.copied]
    return environment.from_string(paths.TEMPLATE.read_text(encoding="utf-8")).render(
        results=results,
        row=lambda name, case: Figures(results[name], case),
        source=source,
        hardware=sorted({machine for it in measured for machine in it.distinct("hardware")}),
        checks=[targets.check(it, results) for it in targets.read_targets()],
    )


def write() -> None:
    write_atomically(paths.PAGE, render(read_results(paths.RESULTS)).encode())
    print(f"Wrote {paths.PAGE.relative_to(paths.REPOSITORY)}")
