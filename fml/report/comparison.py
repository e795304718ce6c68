"""The HTML page of a comparison."""

import base64

import msgspec
import pandas as pd

from fml.common.intervals import Estimate
from fml.report.page import template
from fml.report.tables import tables_of
from fml.results.summary import Summary

_NOT_SHOWN = "kind", "fml_code", "seed", "train_levels"  # of a recipe; a game's row has its levels


def render_comparison(episodes: pd.DataFrame, summary: Summary, plots: dict[str, bytes]) -> str:
    """Return one page that needs no other file and no network. `plots` are SVGs, by name."""
    agents = episodes.drop_duplicates("agent")
    return template("comparison.html").render(
        summary=summary,
        tables=tables_of(summary),
        differences=_differences(summary),
        plots={name: base64.b64encode(svg).decode() for name, svg in plots.items()},
        agents={it.agent: msgspec.json.decode(it.agent_settings) for it in agents.itertuples()},
        recipes=_recipes(episodes),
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


def _recipes(episodes: pd.DataFrame) -> dict[str, dict[str, object]]:
    """Return the settings of each recipe, with the seeds of all its fits."""
    recipes = {}
    for name, part in episodes[episodes.fit.notna()].groupby("model", sort=False):
        settings = msgspec.json.decode(part.model_settings.iloc[0])
        shown = {key: it for key, it in settings.items() if key not in _NOT_SHOWN}
        recipes[name] = shown | {"seeds": "+".join(map(str, sorted(part.fit.unique())))}
    return recipes


def _game_settings(episodes: pd.DataFrame) -> dict[str, object]:
    """Return what one game was played with."""
    models = map(msgspec.json.decode, episodes.model_settings.unique())
    return {
        "digest": episodes.digest.iloc[0],
        "levels": sorted(episodes.level.unique()),
        "trained": sorted({level for it in models for level in it.get("train_levels", ())}),
    }
