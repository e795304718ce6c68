"""Write a comparison's report, tables and plots into a folder."""

import os
from pathlib import Path

import msgspec
import pandas as pd
from msgspec.structs import astuple

from fml.report.comparison import render_comparison
from fml.report.table import Table
from fml.report.tables import tables_of
from fml.results.summary import Summary
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import write_atomically

_PLOTS = ("standings", "games", "retention", "significance", "curves", "fits", "models")
_TABLES: tuple[str, ...] = (
    "standings",
    "games",
    "retention",
    "differences",
    "significance",
    "fits",
    "failures",
)
_TABLES += ("predictions", "models", "returns", "return_differences", "return_retention")
FILES = (
    "report.html",
    "episodes.csv",
    "differences.csv",
    "tests.csv",
    *(f"{name}.tex" for name in _TABLES),
    *(f"{name}.{suffix}" for name in _PLOTS for suffix in ("svg", "pdf", "csv")),
)
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[*`"}  # these mean something after \\, ! or ?
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {'"': r"\texttt{\char34}", "\n": " "}
)


def require_room(folder: Path, overwrite: bool) -> None:
    """Refuse a folder that cannot be made, or that holds an export unless `overwrite`."""
    if blocking := [it for it in (folder, *folder.parents) if it.is_file()]:
        raise InputError(f"{blocking[0]}: this is a file, not a folder; choose another name")
    taken = [name for name in FILES if os.path.lexists(folder / name)]
    if taken and not overwrite:
        raise InputError(
            f"{folder / taken[0]}: exists already; choose another folder, "
            "or pass --overwrite (in Python, overwrite=True)"
        )


def export(episodes: pd.DataFrame, summary: Summary, folder: Path, overwrite: bool) -> None:
    """Write the files that have content, and remove the others of an earlier export."""
    from fml.report.plots import plots_of  # loads Matplotlib

    require_room(folder, overwrite)
    plots = plots_of(summary)
    files = {"episodes.csv": to_csv(episodes)}
    if summary.tests:
        files["tests.csv"] = to_csv(pd.DataFrame(msgspec.to_builtins(summary.tests)))
    if summary.differences and summary.ranked_by == "wins":
        rows = [(it.first, it.second, *astuple(it.win_rate)) for it in summary.differences]
        columns = ["first", "second", "difference", "low", "high", "runs"]
        files["differences.csv"] = to_csv(pd.DataFrame(rows, columns=columns))
    files |= {f"{name}.tex": to_latex(it).encode() for name, it in tables_of(summary).items()}
    for name, plot in plots.items():
        files |= {f"{name}.{suffix}": plot.render(suffix) for suffix in ("svg", "pdf")}
        files[f"{name}.csv"] = to_csv(plot.table)
    pictures = {name: files[f"{name}.svg"] for name in plots}
    files["report.html"] = render_comparison(episodes, summary, pictures).encode()
    for name, content in files.items():
        write_atomically(folder / name, content)
    for name in set(FILES) - files.keys():
        (folder / name).unlink(missing_ok=True)


def to_csv(table: pd.DataFrame) -> bytes:
    """Return CSV in which an apostrophe precedes text that a spreadsheet would run."""
    texts = table.select_dtypes(exclude=["number", "boolean"])
    safe = {name: texts[name].map(_as_text, na_action="ignore") for name in texts}
    return str(table.assign(**safe).to_csv(index=False, lineterminator="\n")).encode()


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def to_latex(table: Table) -> str:
    """Return a `tabular` that needs the package booktabs."""
    header, *rows = (
        " & ".join(cell.translate(_LATEX) for cell in row) + r" \\"
        for row in (table.header, *table.rows)
    )
    columns = "l" * table.label_columns + "r" * (len(table.header) - table.label_columns)
    lines = [f"% {table.title}", rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header]
    return "\n".join([*lines, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])
