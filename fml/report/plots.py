"""The plots of a comparison, each with the table that it draws."""

import io
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import matplotlib as mpl
import msgspec
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter
from msgspec.structs import asdict

from fml.common.intervals import Estimate
from fml.results.summary import Entrant, Standing, Summary

_INK, _MUTED, _LINE, _WASH = "#1b2330", "#616b7a", "#e3e6eb", "#f3f4f7"
TONES = {"learned": "#2160e0", "true": "#12a37f", "random": "#a7aebb"}
_SERIES = ("#2160e0", "#e07b21", "#8e44c9", "#12a37f", "#dc1f3c", "#7a5c2e", "#d45fb0")
HEAT = LinearSegmentedColormap.from_list("heat", [_WASH, TONES["learned"]])
_STYLE: Any = {
    "text.parse_math": False,  # a $ in a label is a dollar
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "fml",
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.axisbelow": True,
    "axes.edgecolor": _LINE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": _LINE,
    "legend.frameon": False,
    **dict.fromkeys(("text.color", "xtick.labelcolor", "ytick.labelcolor"), _INK),
    **dict.fromkeys(("axes.labelcolor", "xtick.color", "ytick.color"), _MUTED),
}
_PANELS = {
    "games_by_wins": "Wins",
    "games_by_wins_holm": "Wins, with Holm's correction",
    "games_by_scores": "Scores",
    "games_by_scores_holm": "Scores, with Holm's correction",
}
_MEASURES = {"win_rate": "Win rate", "mean_return": "Mean return"}
_MODEL_MEASURES = {
    "exact": "Exact",
    "sensor_error": "Sensor error",
    "brier": "Brier score",
    "calibration_error": "Calibration error",
    "size": "Conditions and probabilities",
    "fit_seconds": "CPU seconds to fit",
    **_MEASURES,
}
_MARKERS = "os^xDv+"  # hollow, so that recipes with equal figures all show
_MOST_CELLS = 3000  # with numbers in them


class Plot(NamedTuple):
    table: pd.DataFrame
    draw: Callable[[Figure, pd.DataFrame], None]

    def render(self, suffix: str) -> bytes:
        """Return an "svg" or a "pdf", without a date, so that equal data give equal files."""
        file, metadata = io.BytesIO(), {"Date" if suffix == "svg" else "CreationDate": None}
        with mpl.rc_context(_STYLE):
            self.draw(figure := Figure(), self.table)
            figure.savefig(file, format=suffix, metadata=metadata, bbox_inches="tight")
        return file.getvalue()


def plots_of(summary: Summary) -> dict[str, Plot]:
    """Return the plots that have anything to show, by name."""
    plots = (_plots_of_wins if summary.ranked_by == "wins" else _plots_of_returns)(summary)
    tests = pd.DataFrame(msgspec.to_builtins(summary.significance))
    if summary.ranked_by != "wins":
        tests = tests.filter(regex="^(?!games_by_wins)")
    plots["significance"] = Plot(tests, _draw_tests)
    plots["models"] = Plot(_models(summary), _draw_models)
    return {name: plot for name, plot in plots.items() if len(plot.table)}


def _plots_of_wins(summary: Summary) -> dict[str, Plot]:
    entrants = summary.entrants
    standings = pd.DataFrame({"name": it.name, "kind": it.kind} | _columns(it) for it in entrants)
    games = pd.DataFrame(
        {"game": game, "name": it.name} | _columns(standing)
        for it in entrants
        for game, standing in it.games.items()
    )
    retention = pd.DataFrame(
        {"name": it.name, "kind": it.kind, **_bounds("retention", it.retention)}
        for it in entrants
        if it.retention and it.retention.value is not None
    )
    fits = pd.DataFrame(
        {"name": it.name, "fit": fit.seed, **_bounds("win_rate", fit.win_rate)}
        for it in entrants
        if len(it.fits) > 1
        for fit in it.fits
    )
    rates = {it.name: it.win_rate for it in entrants}
    return {
        "standings": Plot(standings, _draw_standings),
        "games": Plot(games, _draw_games),
        "retention": Plot(retention, _draw_retention),
        "curves": Plot(_curves(entrants, "win_rate", rates), _draw_curves),
        "fits": Plot(fits, _draw_fits),
    }


def _plots_of_returns(summary: Summary) -> dict[str, Plot]:
    """Returns of several games are not pooled, so curves and fits are drawn for one game only."""
    kinds = {it.name: it.kind for it in summary.entrants}
    standings = pd.DataFrame(
        {"game": game, "name": it.name, "kind": kinds[it.name]}
        | _bounds("mean_return", it.mean_return)
        for game, returns in summary.returns_by_game.items()
        for it in returns.ranking
    )
    plots = {"standings": Plot(standings, _draw_returns)}
    if len(summary.games) > 1:
        return plots
    means = {it.name: it.mean_return for it in summary.returns_by_game[summary.games[0]].ranking}
    entrants = [it for it in summary.entrants if it.name in means]
    fits = pd.DataFrame(
        {"name": it.name, "fit": fit.seed, "mean_return": fit.mean_score}
        for it in entrants
        if len(it.fits) > 1
        for fit in it.fits
    )
    curves = _curves(entrants, "mean_return", means)
    return plots | {"curves": Plot(curves, _draw_curves), "fits": Plot(fits, _draw_fits)}


def _bounds(name: str, estimate: Estimate) -> dict[str, float]:
    bounds = {name: estimate.value, "low": estimate.low, "high": estimate.high}
    numbers = {key: np.nan if it is None else it for key, it in bounds.items()}
    return numbers | {"runs": estimate.count}


def _columns(standing: Standing) -> dict[str, Any]:
    names = "wins", "episodes", "failed", "mean_score", "mean_ticks", "points"
    return _bounds("win_rate", standing.win_rate) | {it: getattr(standing, it) for it in names}


def _curve_name(entrant: Entrant) -> str:
    """Return what is equal for entrants that differ only in their training steps."""
    model = re.sub(rf",steps={entrant.steps}\b", "", entrant.model)
    return f"{entrant.agent} on {model}"


def _models(summary: Summary) -> pd.DataFrame:
    """Return each recipe's figures in each game, and pooled in rows that name no game."""
    rows = [
        {"game": game, "name": _curve_name(it), "steps": it.steps}
        | (asdict(standing.accuracy) if standing.accuracy else {})
        | asdict(standing.cost)
        | _bounds("win_rate", standing.win_rate)
        | {"wins": standing.wins, "episodes": standing.episodes}
        | {"mean_return": standing.mean_score if game or len(summary.games) == 1 else None}
        for it in summary.entrants
        for game, standing in [(None, it), *it.games.items()]
        if it.steps and standing.cost
    ]
    table = pd.DataFrame(rows)
    if summary.ranked_by != "wins":
        table = table.drop(columns=["win_rate", "low", "high", "wins"], errors="ignore")
    return table


def _curves(entrants: list[Entrant], measure: str, estimates: dict[str, Estimate]) -> pd.DataFrame:
    """Return learning curves: entrants that differ only in training steps, and their baselines."""
    curves: dict[str, list[Entrant]] = {}
    for it in entrants:
        if it.steps:
            curves.setdefault(_curve_name(it), []).append(it)
    curves = {name: curve for name, curve in curves.items() if len({it.steps for it in curve}) > 1}
    agents = {curve[0].agent for curve in curves.values()}
    for it in entrants if curves else ():
        if it.kind == "random" or (it.kind == "true" and it.agent in agents):
            curves[it.name] = [it]
    return pd.DataFrame(
        {"name": name, "agent": it.agent, "kind": it.kind, "steps": it.steps}
        | _bounds(measure, estimates[it.name])
        for name, curve in curves.items()
        for it in sorted(curve, key=lambda it: it.steps or 0)
    )


def _panels(figure: Figure, names: Iterable[str], width: float, panels: int = 1) -> list[Axes]:
    """Return panels side by side, with a row for each name."""
    labels = list(names)
    figure.set_size_inches(width, 0.2 + 0.34 * len(labels))
    figure.subplots_adjust(bottom=0, top=1, wspace=0.12)
    axes: list[Axes] = list(figure.subplots(1, panels, sharey=True, squeeze=False)[0])
    axes[0].set_yticks(range(len(labels)), labels)
    axes[0].set_ylim(len(labels) - 0.4, -0.6)
    for it in axes:
        it.grid(axis="x")
        it.tick_params(length=0, pad=6)
    return axes


def _bars(axes: Axes, table: pd.DataFrame, column: str) -> None:
    axes.barh(range(len(table)), table[column], 0.62, color=table.kind.map(TONES), alpha=0.75)


def _as_shares(axes: Axes, label: str) -> None:
    axes.set(xlim=(0, 1), xlabel=label)
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _draw_standings(figure: Figure, table: pd.DataFrame) -> None:
    wins, points = _panels(figure, table.name, 8, panels=2)
    _bars(wins, table, "win_rate")
    wins.hlines(range(len(table)), table.low, table.high, _INK, linewidth=1)
    _as_shares(wins, "Win rate, with its 95% interval")
    _bars(points, table, "points")
    points.bar_label(points.containers[0], padding=3)  # type: ignore[arg-type]
    points.margins(x=0.12)
    points.set_xlabel("Formula-1 points")


def _draw_returns(figure: Figure, table: pd.DataFrame) -> None:
    """Each game has a panel with its own scale. A return has no natural zero, so dots show it."""
    games = list(table.groupby("game", sort=False))
    rows = [len(it) for _, it in games]
    figure.set_size_inches(6, 0.34 * sum(rows) + 0.7 * (len(games) - 1))
    figure.subplots_adjust(bottom=0, top=1, hspace=0.7 / (0.34 * np.mean(rows)))
    panels = figure.subplots(len(games), squeeze=False, height_ratios=rows)[:, 0]
    for axes, (game, it) in zip(panels, games, strict=True):
        axes.hlines(range(len(it)), it.low, it.high, _INK, linewidth=1)
        axes.scatter(it.mean_return, range(len(it)), 50, it.kind.map(TONES), zorder=3)
        axes.set_yticks(range(len(it)), it.name)
        axes.set_ylim(len(it) - 0.4, -0.6)
        axes.set_title(game, loc="left")
        axes.grid(axis="x")
        axes.tick_params(length=0, pad=6)
    panels[-1].set_xlabel("Mean return, with its 95% interval")


def _measure_in(table: pd.DataFrame) -> str:
    return next(it for it in _MEASURES if it in table)


def _draw_retention(figure: Figure, table: pd.DataFrame) -> None:
    (axes,) = _panels(figure, table.name, 5.5)
    edge = 1.05 * max(1, table.retention.max(), min(table.high.fillna(2).max(), 2))
    _bars(axes, table, "retention")
    axes.hlines(range(len(table)), table.low.fillna(0), table.high.fillna(edge), _INK, linewidth=1)
    axes.axvline(1, color=TONES["true"], linestyle="--", linewidth=1)
    axes.set(xlim=(0, edge), xlabel="Retention, with its 95% interval")


def _draw_fits(figure: Figure, table: pd.DataFrame) -> None:
    groups = table.groupby("name", sort=False)[measure := _measure_in(table)]
    (axes,) = _panels(figure, table.name.unique(), 7)
    for row, (_, rates) in enumerate(groups):
        heights = row + np.linspace(-0.18, 0.18, len(rates))  # so that equal fits all show
        axes.hlines(row, rates.min(), rates.max(), TONES["learned"], linewidth=12, alpha=0.15)
        axes.scatter(rates, heights, 18, TONES["learned"], clip_on=False, zorder=3)
    axes.set_xlabel(label := f"{_MEASURES[measure]} of each fit")
    if measure == "win_rate":
        _as_shares(axes, label)


def _draw_curves(figure: Figure, table: pd.DataFrame) -> None:
    figure.set_size_inches(7, 3.8)
    axes, lines, measure = figure.subplots(), {}, _measure_in(table)
    colours: dict[str, str] = {}  # by agent, of its first curve
    for number, (name, it) in enumerate(table.groupby("name", sort=False)):
        agent, kind = it.agent.iloc[0], it.kind.iloc[0]
        if kind == "learned":
            colour = _SERIES[number % len(_SERIES)]
            colours.setdefault(agent, colour)
            axes.fill_between(it.steps, it.low, it.high, color=colour, alpha=0.12, linewidth=0)
            (lines[name],) = axes.plot(it.steps, it[measure], "o-", color=colour, clip_on=False)
        else:
            colour, style = (colours[agent], "--") if kind == "true" else (_MUTED, ":")
            lines[name] = axes.axhline(it[measure].iloc[0], color=colour, linestyle=style)
    _as_steps(axes, table)
    axes.set_ylabel(f"{_MEASURES[measure]}, with its 95% interval")
    if measure == "win_rate":
        axes.set_ylim(-0.01, 1.01)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    axes.legend(lines.values(), lines, loc="upper left", bbox_to_anchor=(1.01, 1))


def _as_steps(axes: Axes, table: pd.DataFrame, most_upright: int = 7) -> None:
    steps = sorted(set(table.steps.dropna()))
    axes.set(xscale="log", xlabel="Training transitions")
    rotation = 45 if len(steps) > most_upright else 0
    axes.set_xticks(steps, [f"{it:,.0f}" for it in steps], rotation=rotation)
    axes.xaxis.set_minor_locator(NullLocator())


def _draw_models(figure: Figure, table: pd.DataFrame) -> None:
    """Each measure has a panel, with a line for each recipe, over all games."""
    pooled, lines = table[table.game.isna()], {}
    measures = [it for it in _MODEL_MEASURES if it in pooled and pooled[it].notna().any()]
    if "win_rate" in measures and "mean_return" in measures:
        measures.remove("mean_return")
    rows = -(-len(measures) // 3)
    figure.set_size_inches(9, 2.7 * rows)
    figure.subplots_adjust(wspace=0.3, hspace=0.55)
    for place, measure in enumerate(measures, 1):
        axes = figure.add_subplot(rows, 3, place)
        for number, (name, curve) in enumerate(pooled.groupby("name", sort=False)):
            it, colour = curve.sort_values("steps"), _SERIES[number % len(_SERIES)]
            mark: dict[str, Any] = {"marker": _MARKERS[number % len(_MARKERS)], "fillstyle": "none"}
            (lines[name],) = axes.plot(it.steps, it[measure].astype(float), color=colour, **mark)
            if measure == "win_rate":
                axes.fill_between(it.steps, it.low, it.high, color=colour, alpha=0.08, linewidth=0)
        if measure != "mean_return":
            axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
        _as_steps(axes, pooled, most_upright=3)
        axes.set_title(_MODEL_MEASURES[measure], loc="left")
        axes.grid(axis="y")
    figure.legend(lines.values(), lines, loc="lower center", bbox_to_anchor=(0.5, 0.97), ncols=2)


def _heat_map(axes: Axes, cells: pd.DataFrame, most: float, form: str) -> None:
    values = cells.to_numpy(float)
    axes.pcolormesh(values, cmap=HEAT, vmin=0, vmax=most, edgecolors="white", linewidth=1.5)
    axes.set_yticks(np.arange(len(cells)) + 0.5, cells.index)
    axes.set_xticks(np.arange(cells.shape[1]) + 0.5, cells.columns)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(values) if values.size <= _MOST_CELLS else ():
        if not np.isnan(value):
            colour = "white" if value > 0.6 * most else _INK if value else _MUTED
            text = format(value, form)
            axes.text(column + 0.5, row + 0.5, text, color=colour, ha="center", va="center")


def _draw_games(figure: Figure, table: pd.DataFrame) -> None:
    cells = table.pivot(index="game", columns="name", values="win_rate")
    cells = cells.loc[table.game.unique(), table.name.unique()]
    figure.set_size_inches(0.6 * cells.shape[1], 0.27 * len(cells))
    axes = figure.add_axes((0, 0, 1, 1))
    _heat_map(axes, cells, 1, ".0%")
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.set_xticklabels(cells.columns, rotation=40, ha="left", rotation_mode="anchor")
    axes.set_xlabel("Win rate")


def _draw_tests(figure: Figure, table: pd.DataFrame) -> None:
    """Columns go by the numbers of the rows, since names are long."""
    names = list(table["first"].unique())
    numbers = range(1, len(names) + 1)
    width, height = max(2.7, 0.34 * len(names)), 0.27 * len(names)
    panels = {column: title for column, title in _PANELS.items() if column in table}
    rows = len(panels) // 2
    figure.set_size_inches(2 * width + 0.3, rows * (height + 0.7) - 0.7)
    figure.subplots_adjust(0, 0, 1, 1, wspace=0.3 / width, hspace=0.7 / height)
    most = max(table[list(panels)].to_numpy().max(), 1)
    for axes, (column, title) in zip(figure.subplots(rows, 2).flat, panels.items(), strict=True):
        cells = table.pivot(index="first", columns="second", values=column).loc[names, names]
        cells.index = [f"{name} ({number})" for number, name in zip(numbers, names, strict=True)]
        cells.columns = [f"({number})" for number in numbers]
        _heat_map(axes, cells, most, ".0f")
        axes.set_title(title, loc="left")
        axes.tick_params(labelleft=not column.endswith("holm"))
