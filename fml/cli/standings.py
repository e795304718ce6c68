"""A comparison's tables in the terminal."""

from fml.cli.console import output
from fml.cli.tables import print_illegal, print_table
from fml.report.tables import tables_of
from fml.results.summary import Summary


def print_summary(summary: Summary) -> None:
    if not summary.entrants:
        output.print("No episode has ended yet.")
    for table in tables_of(summary).values():
        output.print(table.title)
        print_table(table.header, table.rows)
    for it in summary.entrants:
        if it.illegal_moves is not None:
            print_illegal(it.name, it.illegal_moves)
        if it.episodes and it.calls_per_move is None:
            output.print(f"{it.name} played under fml 0.1.0, which did not count its calls.")
    if not summary.same_runs:
        output.print("Not all finished the same runs, so compare them by their paired differences.")
