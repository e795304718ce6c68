"""What `fml compare` prints."""

from datetime import timedelta

from msgspec.structs import asdict

from fml.cli.console import output, print_json, print_line, print_result, print_table
from fml.cli.played import print_illegal
from fml.experiments.compare import Comparison
from fml.experiments.forecast import Forecast
from fml.report.tables import tables_of


def print_comparison(comparison: Comparison, json: bool) -> None:
    summary, episodes = comparison.summary, comparison.episodes
    if json:
        print_json({**asdict(summary), "out": str(comparison.path)})
        return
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
    if summary.ranked_by != "wins" and episodes.outcome.isna().all():
        output.print("For gym: games, --win says which endings count as wins.")
    print_line(f"Results: {comparison.path}")


def print_forecast(ahead: Forecast, json: bool) -> None:
    cpu, wall = (timedelta(seconds=round(it)) for it in (ahead.cpu_seconds, ahead.seconds))
    work = f"{ahead.episodes:,} episodes, {ahead.missing:,} still to play; {ahead.fits:,} fits"
    time = f"Roughly {cpu} of CPU time, or {wall} on {ahead.workers} workers"
    print_result(json, ahead, f"{work}\n{time}")
