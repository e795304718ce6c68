"""The HTML page of a comparison."""

import base64

import msgspec
import pandas as pd

from fml.common.intervals import Estimate
from fml.report.page import template
from fml.report.tables import tables_of
from fml.results.summary import Summary


def render_comparison(episodes: pd.DataFrame, summary: Summary, plots: dict[str, bytes]) -> str:
    """Return one page that needs no other file and no network. `plots` are SVGs, by name."""
    agents = episodes.drop_duplicates("agent")
    return template("comparison.html").render(
        summary=summary,
        tables=tables_of(summary),
        differences=_differences(summary),
        plots={name: base64.b64encode(svg).decode() for name, svg in plots.items()},
        agents={it.agent: msgspec.json.decode(it.agent_settings) for it in agents.itertuples()},
        games={game: _game_settings(part) for game, part in episodes.groupby("game", sort=False)},
        versions=sorted(episodes.fml_version.unique()),
    )


def _differences(summary: Summary) -> dict[tuple[str, str], Estimate]:
    """Return the paired differences both ways round."""
    differences = {}
    for it in summary.differences:
        value, low, high, count = msgspec.structs.astuple(it.win_rate)
        if count:
            differences[it.first, it.second] = it.win_rate
            differences[it.second, it.first] = Estimate(-value, -high, -low, count)
    return differences


def _game_settings(episodes: pd.DataFrame) -> dict[str, object]:
    """Return what one game was played with."""
    models = map(msgspec.json.decode, episodes.model_settings.unique())
    return {
        "digest": episodes.digest.iloc[0],
        "levels": sorted(episodes.level.unique()),
        "trained": sorted({level for it in models for level in it.get("train_levels", ())}),
    }
