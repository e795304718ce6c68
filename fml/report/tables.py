"""The summary as tables of text, for the terminal and for LaTeX."""

import statistics
from collections.abc import Callable

from fml.common.intervals import Estimate, return_text, score_text
from fml.report.returns import MOST_PAIRED, return_tables
from fml.report.table import Table, table_of
from fml.results.significance import SIGNIFICANCE
from fml.results.summary import Entrant, Standing, Summary

_GAMES_ACROSS = 6  # with more entrants, the table of games has a row for each
_Cells = dict[str, str | None]  # by heading


def tables_of(summary: Summary) -> dict[str, Table]:
    """Return the tables that have anything to say, by name."""
    tables = {"significance": _significance(summary)}
    if summary.ranked_by == "wins":
        tables = {"games": _games(summary), **tables, "differences": _differences(summary)}
        tables["retention"] = _retention(summary)
    tables |= return_tables(summary.returns_by_game, len(summary.games) > 1)
    if len(summary.games) == 1:
        del tables["returns"]  # the standings have them
    tables |= {
        "fits": _fits(summary),
        "predictions": _predictions(summary),
        "models": _models(summary),
        "standings": (_standings if summary.ranked_by == "wins" else _ranking)(summary),
        "failures": Table(
            "Failed episodes: lost for the points, and otherwise left out",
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
            "points": _points(it),
            **_costs(it),
        }
        for it in summary.entrants
    ]
    return table_of("All games, pooled" + _by_games(summary), rows)


def _ranking(summary: Summary) -> Table:
    """The standings without wins. Returns of several games are not pooled, so points rank those."""
    entrants, alone = {it.name: it for it in summary.entrants}, len(summary.games) == 1
    ranking = summary.returns_by_game[summary.games[0]].ranking if alone else []
    means = {it.name: return_text(it.mean_return) for it in ranking}
    rows = [
        {
            "entrant": it.name,
            "mean return (95%)": means.get(it.name),
            "points": None if alone else _points(it),
            "runs": f"{it.win_rate.count:,}{_failed(it)}",
            **_costs(it),
        }
        for it in map(entrants.__getitem__, summary.ranking)
    ]
    by = "mean return" if alone else "Formula-1 points for each game's mean return"
    return table_of(f"No episode was won, so ranked by {by}", rows)


def _points(entrant: Entrant) -> str:
    return f"{round(entrant.points, 1):g}"


def _costs(entrant: Entrant) -> dict[str, str]:
    return {
        "calls/move": _number(entrant.calls_per_move, ",.0f"),
        "ms/move": _number(entrant.cpu_ms_per_move, ".2f"),
    }


def _beside_play(summary: Summary, title: str, cells_of: Callable[[Standing], _Cells]) -> Table:
    """Set figures of each model beside its play: pooled, or by game if some go by return."""
    by_game = len(summary.games) > 1 and bool(summary.returns_by_game)
    rows = []
    for game in summary.games if by_game else [None]:
        has_wins = game not in summary.returns_by_game if game else not summary.returns_by_game
        for entrant in summary.entrants:
            standing = entrant.games.get(game) if game else entrant
            if standing and (cells := cells_of(standing)):
                score = None if has_wins else standing.mean_score
                rows.append(
                    {"game": game, "entrant": entrant.name, **cells}
                    | {"win rate": _optional(standing.win_rate.value if has_wins else None, ".3f")}
                    | {"mean return": None if score is None else score_text(score)}
                )
    return table_of(title, rows, 1 + by_game)


def _errors(standing: Standing) -> _Cells:
    if not (it := standing.accuracy):
        return {}
    shares = {"exact": it.exact, "nothing changes": it.nothing_changes}
    shares |= {"exact at 10": it.exact_at_10}
    errors = {"sensor error": it.sensor_error, "error at 10": it.sensor_error_at_10}
    errors |= {"reward error": it.reward_error}
    cells = {name: _optional(share, ".3f") for name, share in shares.items()}
    return cells | {name: _optional(error, ".3g") for name, error in errors.items()}


def _probabilities_and_cost(standing: Standing) -> _Cells:
    accuracy, cost = standing.accuracy, standing.cost
    cells = {
        "Brier score": _optional(accuracy.brier if accuracy else None, ".3f"),
        "calibration error": _optional(accuracy.calibration_error if accuracy else None, ".3f"),
        "size": _optional(cost.size if cost else None, ",.0f"),
        "fit, CPU s": _optional(cost.fit_seconds if cost else None, ",.2f"),
    }
    return cells if any(cells.values()) else {}


def _models(summary: Summary) -> Table:
    title = 'Calibration, size and fitting time; "nothing changes" scores 1, and lower is better'
    return _beside_play(summary, title, _probabilities_and_cost)


def _predictions(summary: Summary) -> Table:
    title = "Predictions of random play, beside the model's own play"
    table = _beside_play(summary, title, _errors)
    if any("error" in it for it in table.header):
        return table._replace(title=f'{table.title}; an error of 1 is that of "nothing changes"')
    return table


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
    return (
        (names, "") if len(names) <= MOST_PAIRED else (names[:1], ", for the first entrant's pairs")
    )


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
    rows, by_wins = [], summary.ranked_by == "wins"
    for entrant in summary.entrants if by_wins or len(summary.games) == 1 else ():
        figures = (it.win_rate.value if by_wins else it.mean_score for it in entrant.fits)
        if len(known := [it for it in figures if it is not None]) > 1:
            spread = min(known), max(known), statistics.stdev(known)
            cells = (f"{it:.3f}" if by_wins else score_text(it) for it in spread)
            rows.append((entrant.name, str(len(known)), *cells))
    title = f"{'Win rates' if by_wins else 'Mean returns'} of single fits"
    return Table(title, ("entrant", "fits", "lowest", "highest", "s.d."), rows)


def _wins(standing: Standing) -> str:
    return f"{standing.wins:,} of {standing.episodes:,}{_failed(standing)}"


def _failed(standing: Standing) -> str:
    return f", {standing.failed:,} failed" if standing.failed else ""


def _optional(number: float | None, form: str) -> str | None:
    return None if number is None else format(number, form)


def _number(number: float | Estimate | None, form: str = "") -> str:
    return "n/a" if number is None else format(number, form)
