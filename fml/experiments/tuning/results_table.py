"""Performance tables from the results files of `fml compare`, whose features are computed."""

import os
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations, permutations
from pathlib import Path

import msgspec
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from fml.agents.hyper.features import budget_in_calls, kind_of
from fml.agents.hyper.performance import INSTANCE, Performance, tabulate
from fml.agents.registry import make_planner
from fml.agents.spec import describe, keywords_of
from fml.experiments.compare import fits_folder
from fml.experiments.sources import TRUE, Source, fit_file
from fml.experiments.stages import Progress
from fml.experiments.tuning.instances import Instance, Simulations
from fml.games.registry import is_duel, is_gdl, load_game
from fml.results.frames import KEY_COLUMNS, all_episodes
from fml.results.game_files import is_game_of
from fml.results.store import open_store
from fml_engine.contract.errors import InputError
from fml_engine.contract.state import Game
from fml_engine.vgdl.features import rule_words
from fml_engine.vgdl.game import VGDLGame
from fml_search.registry import SINGLE_PLAYER

_SHARED_RULES = 0.5  # of all that two games have, which makes them near-copies
_OF_ONE_BUDGET = re.compile(r",(calls|ms)=| #\d+$")  # marks such a label

Instances = dict[tuple[object, ...], Instance]
"""By the values of `INSTANCE`."""


def tables_from_results(
    paths: Sequence[Path], named: Sequence[Game], simulations: Simulations, progress: Progress
) -> tuple[list[Performance], Instances]:
    """`named` are games that cannot be found again by their files or names."""
    files: dict[str, str | None] = {}
    frame = pd.concat(_usable_episodes(it, files) for it in paths).drop_duplicates(KEY_COLUMNS)
    frame, configs = _with_configs(frame, paths[0])
    frame = frame.assign(model=frame.model_settings).astype({"won": float})
    games = {
        str(name): _game(rows, files, named) for name, rows in frame.groupby("game", sort=False)
    }
    instances: Instances = {}
    for key, rows in frame.groupby(INSTANCE, sort=False):
        first = rows.iloc[0]
        game, (_, keywords) = games[first.game], keywords_of(first.agent_settings)
        source, budget = _source(game, first.model, first.file), (keywords["calls"], keywords["ms"])
        instances[key] = Instance(game, source, int(first.level), *budget, rows.calls.mean())
    found = simulations.features(list(instances.values()), progress)
    features = pd.DataFrame(found, pd.MultiIndex.from_tuples(instances))
    kinds = {name: kind_of(game.reset(game.levels[0]).observe()) for name, game in games.items()}
    episodes = frame.assign(group=frame.game.map(groups_of(games)), kind=frame.game.map(kinds))
    features = features.drop(columns="area", errors="ignore")
    return tabulate(episodes, features, configs, paths[0]), instances


def _usable_episodes(path: Path, files: dict[str, str | None]) -> pd.DataFrame:
    """Read a file's finished episodes, and add its games' files to `files`."""
    with open_store(path) as store:
        files |= store.game_files()
        episodes = all_episodes(store)
    if any(is_gdl(Path(it)) or is_duel(Path(it)) for it in files.values() if it):
        raise InputError(f"{path}: holds GDL games or duels, without features; leave them out")
    searches = episodes.agent_settings.map(_is_search)
    usable = (searches & episodes.model_settings.map(_is_reproducible)).astype(bool)
    left_out = episodes[~usable & (episodes.model != "")]
    for label in dict.fromkeys(map(" on ".join, zip(left_out.agent, left_out.model, strict=True))):
        message = f"{path}: {label} is left out; only fml's searches on 'true' or recipes count"
        warnings.warn(message, stacklevel=2)
    if (finished := episodes[episodes.error.isna() & usable]).empty:
        raise InputError(
            f"{path}: holds no finished episode of a search; play some with `fml compare`"
        )
    return finished.assign(file=path)


def _is_search(settings: str) -> bool:
    keywords = msgspec.json.decode(settings)
    return keywords["planner"] in SINGLE_PLAYER and "code" not in keywords


def _is_reproducible(settings: str) -> bool:
    return msgspec.json.decode(settings)["kind"] in ("true", "recipe")


def _with_configs(frame: pd.DataFrame, place: Path) -> tuple[pd.DataFrame, dict[str, str]]:
    """Add each episode's config and budget, and return the planner of each config.

    Agents that differ only in their budgets are one config, under the first one's label.
    """
    labels: dict[str, str] = {}  # by planner
    configs, budgets = {}, {}
    for label, settings in frame[["agent", "agent_settings"]].drop_duplicates().to_numpy():
        name, keywords = keywords_of(settings)
        budgets[settings] = budget_in_calls(keywords.pop("calls", None), keywords.pop("ms", None))
        text = describe(make_planner(name, **keywords))
        configs[settings] = labels.setdefault(text, text if _OF_ONE_BUDGET.search(label) else label)
        if len(set(labels.values())) < len(labels):
            raise InputError(f"{place}: {label!r} has other settings in another file; relabel one")
    settings = frame.agent_settings
    frame = frame.assign(config=settings.map(configs), budget=settings.map(budgets))
    if frame.groupby(["game", "config", "budget"]).agent_settings.nunique().max() > 1:
        raise InputError(
            f"{place}: a game was played again by other code of fml, or with calls and with ms "
            "that count as one budget; tune on one"
        )
    return frame, {label: text for text, label in labels.items()}


def _game(rows: pd.DataFrame, files: dict[str, str | None], named: Sequence[Game]) -> Game:
    """Return the game that these episodes were played in."""
    first = rows.iloc[0]
    stored = first.game, first.digest, first.agent_settings
    if rows.digest.nunique() > 1:
        raise InputError(f"{first.file}: two games are called {first.game}; give each a label")
    if game := next((it for it in named if is_game_of(it, *stored)), None):
        return game
    file = files.get(first.digest)
    with warnings.catch_warnings(action="ignore"), suppress(InputError):  # as they were in play
        game = load_game(file if file and os.path.isfile(file) else first.game)
        if is_game_of(game, *stored):
            return game
    raise InputError(
        f"{first.file}: cannot load {first.game} as it was played; "
        'name it with any --max-ticks, --win and --loss, as in --game "gym:ID --win truncated"'
    )


def _source(game: Game, settings: str, results: Path) -> Source:
    if msgspec.json.decode(settings)["kind"] == "true":
        return TRUE
    if (file := fit_file(game, settings, fits_folder(results))).is_file():
        return Source("learned", settings, file=file.resolve())
    raise InputError(
        f"{results}: a model of {game.name} is not in {results}.models; "
        "restore that folder, or compare on 'true' and on recipes"
    )


def groups_of(games: dict[str, Game]) -> dict[str, str]:
    """Group games whose rules have a Jaccard similarity above `_SHARED_RULES`, transitively.

    Environments are grouped by their names, so that the variants of one stay together.
    """
    words = {name: rule_words(it.rules) for name, it in games.items() if isinstance(it, VGDLGame)}
    sets = DisjointSet(games)
    for first, second in permutations([it for it in games if it not in words], 2):
        if _is_variant(first, second):
            sets.merge(first, second)
    for (first, ours), (second, theirs) in combinations(words.items(), 2):
        if len(ours & theirs) > _SHARED_RULES * len(ours | theirs):
            sets.merge(first, second)
    return {name: sets[name] for name in games}


def _is_variant(name: str, of: str) -> bool:
    """Tell whether a name opens with the words that another has before any digit or keyword."""
    stem = of[0] + re.split(r"\d|-[a-z]", of[1:])[0]
    return bool(re.match(f"{re.escape(stem)}(?![a-z])", name))
