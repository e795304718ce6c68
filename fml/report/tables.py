"""The summary as tables of text, for the terminal and for LaTeX."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from fml.common.intervals import Estimate, score_text
from fml.results.significance import SIGNIFICANCE
from fml.results.summary import Standing, Summary

_GAMES_ACROSS = 6  # with more entrants, the table of games has a row for each


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    label_columns: int = 1  # the first ones, which are aligned left; numbers follow


def tables_of(summary: Summary) -> dict[str, Table]:
    """Return the tables that have anything to say, by name."""
    tables = {
        "games": _games(summary),
        "significance": _significance(summary),
        "differences": _differences(summary),
        "fits": _fits(summary),
        "retention": _retention(summary),
        "standings": _standings(summary),
        "failures": Table(
            "Failed episodes, left out of all figures",
            ("error", "episodes"),
            [(error, f"{count:,}") for error, count in summary.errors.items()],
        ),
    }
    return {name: table for name, table in tables.items() if table.rows}


def _by_games(summary: Summary) -> str:
    """Return the end of a title, which says what the intervals count over several games."""
    return "; the intervals count each game once" if len(summary.games) > 1 else ""


def _standings(summary: Summary) -> Table:
    rows = [
        {
            "entrant": it.name,
            "wins": _wins(it),
            "win rate (95%)": str(it.win_rate),
            "runs": f"{it.win_rate.count:,}",
            "mean score": "n/a" if it.mean_score is None else score_text(it.mean_score),
            "points": f"{round(it.points, 1):g}",
            "calls/move": _number(it.calls_per_move, ",.0f"),
            "ms/move": _number(it.cpu_ms_per_move, ".2f"),
        }
        for it in summary.entrants
    ]
    header, cells = tuple(rows[0]) if rows else (), [tuple(row.values()) for row in rows]
    return Table("All games, pooled" + _by_games(summary), header, cells)


def _games(summary: Summary) -> Table:
    games, entrants = summary.games if len(summary.games) > 1 else [], summary.entrants
    if len(entrants) <= _GAMES_ACROSS:
        rows = [
            [game, *(_wins(it.games[game]) if game in it.games else "" for it in entrants)]
            for game in games
        ]
        return Table("Wins by game", ("game", *(it.name for it in entrants)), rows)
    rows = [
        [game, it.name, _wins(it.games[game]), str(it.games[game].win_rate)]
        for game in games
        for it in entrants
        if game in it.games
    ]
    header = "game", "entrant", "wins", "win rate (95%)"
    return Table("Wins by game", header, rows, label_columns=2)


def _pairs_shown(summary: Summary) -> tuple[list[str], str]:
    """Return whose pairs are listed, and the end of a title that says so."""
    names = [it.name for it in summary.entrants]
    return (names, "") if len(names) <= 4 else (names[:1], ", for the first entrant's pairs")


def _differences(summary: Summary) -> Table:
    names, scope = _pairs_shown(summary)
    return Table(
        f"Paired differences in win rate, first less second{scope}{_by_games(summary)}",
        ("first", "second", "difference (95%)", "runs", "significant"),
        [
            (it.first, it.second, str(it.win_rate), f"{it.win_rate.count:,}", _verdict(it.win_rate))
            for it in summary.differences
            if it.first in names
        ],
        label_columns=2,
    )


def _verdict(difference: Estimate) -> str:
    if difference.low is None or difference.high is None:
        return "n/a"
    return "no" if difference.low <= 0 <= difference.high else "yes"


def _significance(summary: Summary) -> Table:
    (names, scope), rows = _pairs_shown(summary), []
    for it in summary.tests:
        if it.p_holm < SIGNIFICANCE and it.first in names:
            better, worse = (it.first, it.second) if it.ahead == it.first else (it.second, it.first)
            rows.append((better, worse, it.game, it.measure, f"{it.p_holm:.2g}"))
    title = f"Games with a significant difference (Mann-Whitney, with Holm's correction){scope}"
    return Table(title, ("better", "worse", "game", "by", "p"), rows, label_columns=4)


def _retention(summary: Summary) -> Table:
    return Table(
        "Retention" + _by_games(summary),
        ("entrant", "retention (95%)", "over random (95%)", "runs"),
        [
            (it.name, str(retention), _number(it.retention_over_random), f"{retention.count:,}")
            for it in summary.entrants
            if (retention := it.retention)
        ],
    )


def _fits(summary: Summary) -> Table:
    rows = []
    for entrant in summary.entrants:
        rates = [it.win_rate.value for it in entrant.fits if it.win_rate.value is not None]
        if len(rates) > 1:
            spread = min(rates), max(rates), statistics.stdev(rates)
            rows.append((entrant.name, str(len(rates)), *(f"{it:.3f}" for it in spread)))
    return Table("Win rates of single fits", ("entrant", "fits", "lowest", "highest", "s.d."), rows)


def _wins(standing: Standing) -> str:
    failed = f", {standing.failed:,} failed" if standing.failed else ""
    return f"{standing.wins:,} of {standing.episodes:,}{failed}"


def _number(number: float | Estimate | None, form: str = "") -> str:
    return "n/a" if number is None else format(number, form)
