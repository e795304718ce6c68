"""Rankings by return as tables of text."""

from collections.abc import Mapping

from fml.common.intervals import return_text
from fml.report.table import Table
from fml.results.returns import Returns
from fml.results.significance import SIGNIFICANCE

MOST_PAIRED = 8  # entrants; with more, only the pairs of one are shown


def return_tables(games: Mapping[str, Returns], name_games: bool) -> dict[str, Table]:
    """Return the means, the paired differences and the retention. Some may have no rows."""
    means, differences, retention, scope = [], [], [], ""
    for game, returns in games.items():
        place, names = [game] * name_games, [it.name for it in returns.ranking]
        for it in returns.ranking:
            means.append(
                [*place, it.name, return_text(it.mean_return), f"{it.mean_return.count:,}"]
            )
            if kept := it.retention_over_random:
                retention.append([*place, it.name, str(kept), f"{kept.count:,}"])
        if len(names) > MOST_PAIRED:
            names, scope = names[:1], ", for the best entrant's pairs"
        for pair in (it for it in returns.differences if it.first in names):
            figures = return_text(pair.difference), f"{pair.difference.count:,}", f"{pair.p:.2g}"
            verdict = "yes" if pair.p < SIGNIFICANCE else "no"
            differences.append([*place, pair.first, pair.second, *figures, verdict])
    first = ["game"] * name_games
    return {
        "returns": Table(
            "Mean return in the games that nobody won",
            [*first, "entrant", "mean return (95%)", "runs"],
            means,
            len(first) + 1,
        ),
        "return_differences": Table(
            f"Paired differences in return, first less second{scope}",
            [*first, "first", "second", "difference (95%)", "runs", "p", "significant"],
            differences,
            len(first) + 2,
        ),
        "return_retention": Table(
            "Retention of return over random: (learned - random) / (true - random)",
            [*first, "entrant", "retention (95%)", "runs"],
            retention,
            len(first) + 1,
        ),
    }
