"""Draw what a model predicts for the actions of held-out episodes, beside what happened."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from fml.models.model import Model
from fml.report.plots import TONES, Plot
from fml_datasets.arrays.episode import ArrayEpisode, joint_space
from fml_datasets.dataset import Dataset
from fml_engine.contract.observation import Observation
from fml_engine.contract.space import Sensor, Space

_EPISODES, _STEPS, _SENSORS, _FRAMES, _POINTS = 3, 50, 8, 6, 500
_LEAST_STEPS = 4  # of an episode that is worth a curve
_RETURN = Sensor("return so far")


class Trajectories(NamedTuple):
    kind: str  # "curves", "grids", or "points" if the log has only single transitions
    plot: Plot
    sensors: int  # that are shown


def trajectories_of(model: Model, test: Dataset) -> Trajectories:
    """Show the first test episodes that are at least as long as most, not the best predicted."""
    space = joint_space([*model.data_.episodes[:1], *test.episodes])
    least = min(_STEPS, max(_LEAST_STEPS, np.median(list(map(len, test.episodes)))))
    long = [it for it in test.episodes if len(it) >= least][:_EPISODES]
    is_buffer = sum(len(it) for it in test.episodes if len(it) >= _LEAST_STEPS) < len(test) / 2
    if not space.sensors:
        episodes = long or test.episodes[:_EPISODES]
        table = pd.concat(_grids(model, it).assign(episode=at) for at, it in enumerate(episodes))
        return Trajectories("grids", Plot(table, _draw_grids), 0)
    states = np.vstack([space.converted(it.states, it.space) for it in test.episodes])
    changing = np.flatnonzero(np.nanmax(states, axis=0) > np.nanmin(states, axis=0))
    sensors = [space.sensors[it] for it in changing[:_SENSORS]]
    episodes = [it.part(0, 1) for it in test.episodes[:_POINTS]] if is_buffer else long
    rows = [row for at, it in enumerate(episodes) for row in _values(model, it, space, at)]
    table = pd.DataFrame(rows, columns=["episode", "step", "sensor", "real", "predicted"])
    kind, draw = ("points", _draw_points) if is_buffer else ("curves", _draw_curves)
    return Trajectories(kind, Plot(table, partial(draw, [*sensors, _RETURN])), len(sensors))


def _open_loop(model: Model, episode: ArrayEpisode) -> list[tuple[Observation, Observation]]:
    """Return the real and the likeliest observation of each step, until either episode ends."""
    real = list(episode.part(0, min(len(episode), _STEPS)).observations())
    state, actions = model.start(real[0]), [it.last_action for it in real[1:]]
    predicted = [state.observe()]
    while len(predicted) < len(real) and not predicted[-1].done:
        predicted.append(state.predict(*actions[: len(predicted)]))
    return list(zip(real, predicted, strict=False))


def _values(
    model: Model, episode: ArrayEpisode, space: Space, number: int
) -> list[tuple[object, ...]]:
    names, rows = [it.name for it in (*space.sensors, _RETURN)], []
    for step, pair in enumerate(_open_loop(model, episode)):
        real, predicted = (
            [*space.converted(np.asarray(it.values), it.space or space), it.score] for it in pair
        )
        rows += [(number, step, *it) for it in zip(names, real, predicted, strict=True)]
    return list(rows)


def _grids(model: Model, episode: ArrayEpisode) -> pd.DataFrame:
    pairs = _open_loop(model, episode)
    steps = sorted({0, *np.geomspace(1, len(pairs) - 1, _FRAMES - 1).round().astype(int).tolist()})
    rows = [(step, pairs[step][0].grid, pairs[step][1].grid) for step in steps]
    return pd.DataFrame(rows, columns=["step", "real", "predicted"])


def _draw_curves(sensors: list[Sensor], figure: Figure, table: pd.DataFrame) -> None:
    figure.set_size_inches(11, 0.6 + 1.25 * len(sensors))
    shape = len(sensors), table.episode.nunique()
    panels = figure.subplots(*shape, sharex="col", sharey="row", squeeze=False)
    for sensor, row in zip(sensors, panels, strict=True):
        for axes, (_, it) in zip(
            row, table[table.sensor == sensor.name].groupby("episode"), strict=True
        ):
            axes.plot(it.step, it.real, color=TONES["true"], linewidth=2.5, label="real")
            axes.plot(it.step, it.predicted, "--", color=TONES["learned"], label="predicted")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        row[0].set_ylabel(sensor.name[:30], rotation=0, ha="right")
        if sensor.labels:
            row[0].yaxis.set_major_locator(MaxNLocator(5, integer=True))
            row[0].yaxis.set_major_formatter(
                FuncFormatter(lambda at, _, it=sensor: it.word(at)[:20])
            )
    panels[0, 0].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    for axes in panels[-1]:
        axes.set_xlabel("step")


def _draw_points(sensors: list[Sensor], figure: Figure, table: pd.DataFrame) -> None:
    figure.set_size_inches(11, 3.3 * -(-len(sensors) // 3))
    figure.subplots_adjust(hspace=0.45, wspace=0.35)
    for place, sensor in enumerate(sensors, 1):
        axes, rows = (
            figure.add_subplot(-(-len(sensors) // 3), 3, place),
            table[table.sensor == sensor.name],
        )
        before, after = (rows[rows.step == it][["real", "predicted"]].to_numpy() for it in (0, 1))
        shown, what = (after, "next value") if sensor.labels else (after - before, "change")
        axes.axline((0, 0), slope=1, color=TONES["true"])
        axes.scatter(shown[:, 0], shown[:, 1], s=12, alpha=0.4, color=TONES["learned"], zorder=3)
        axes.set(title=sensor.name[:40], xlabel=f"real {what}", ylabel=f"predicted {what}")


def _draw_grids(figure: Figure, table: pd.DataFrame) -> None:
    symbols = np.unique([*table.real, *table.predicted])
    figure.set_size_inches(11, 3.6 * table.episode.nunique())
    panels = figure.subplots(2 * table.episode.nunique(), _FRAMES, squeeze=False)
    for axes in panels.flat:
        axes.set_axis_off()
    for number, frames in table.groupby("episode"):
        for row, kind in zip(panels[2 * number :], ("real", "predicted"), strict=False):
            for axes, step, grid in zip(row, frames.step, frames[kind], strict=False):
                axes.imshow(np.searchsorted(symbols, grid) % 20, cmap="tab20", vmin=0, vmax=19)
                axes.set_title(f"{kind}, step {step}", fontsize=8)
