"""Performance tables from results files and from CSV."""

import os
import warnings
from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from fml.agents.hyper.features import level_features
from fml.agents.hyper.performance import INSTANCE, Performance, tabulate
from fml.agents.hyper.portfolios import planner_text
from fml.agents.registry import PLANNERS, make_planner
from fml.agents.spec import describe, keywords_of
from fml.experiments.compare import fits_folder
from fml.experiments.sources import fit_file
from fml.games.registry import is_duel, is_gdl, load_game
from fml.models.learners.registry import load_model
from fml.results.frames import KEY_COLUMNS, all_episodes
from fml.results.store import open_store
from fml_datasets.column_names import fold
from fml_datasets.logs.cells import Reader
from fml_datasets.logs.delimited import read_csv
from fml_engine.contract.errors import InputError
from fml_engine.contract.state import Game
from fml_engine.vgdl.features import rule_words
from fml_engine.vgdl.game import VGDLGame

_NAMES = "game", "level", "config", "seed", "group", "model"  # of the columns of text
_COLUMNS = "game", "level", "config", "seed", "won", "score"
_TEXT = ".csv", ".tsv", ".txt"
_SHARED_RULES = 0.5  # of all that two games have, which makes them near-copies


def read_table(paths: Sequence[Path], progress: Callable[[int, int], None]) -> Performance:
    """Read one CSV table with its features, or results files, whose features are computed."""
    for path in paths:
        if not path.is_file():
            raise InputError(
                f"{path}: no such file; give a results file of `fml compare`, or a CSV"
            )
        if path.suffix.lower() in _TEXT and len(paths) > 1:
            raise InputError(f"{path}: give a CSV table alone, or only results files")
    if paths[0].suffix.lower() in _TEXT:
        return _from_csv(paths[0])
    return _from_results(paths, progress)


def _from_csv(path: Path) -> Performance:
    sheet = read_csv(path, lambda name: fold(name) in _COLUMNS)
    places = {fold(name): index for index, name in enumerate(sheet.header) if name.strip()}
    if lacking := [name for name in _COLUMNS if name not in places]:
        raise InputError(f"{path}: no column {lacking[0]!r}; give {', '.join(_COLUMNS)}")
    if len(places) < sum(bool(name.strip()) for name in sheet.header):
        raise InputError(f"{path}: two columns have one name; rename one")
    reader, columns = Reader(sheet, texts=[places[it] for it in _NAMES if it in places]), {}
    if not len(reader.rows):
        raise InputError(f"{path}: no rows below the header; add one for each episode")
    for name, index in places.items():
        if name in _NAMES:
            codes, names = reader.names(index)
            missing, columns[name] = codes < 0, np.array([*names, ""], object)[codes]
        else:
            values = reader.flags(index) if name == "won" else reader.numbers(index)
            label = name if name in _COLUMNS else sheet.header[index].strip()
            missing, columns[label] = np.isnan(values), values
        if missing.any():
            raise reader.refuse(missing.argmax(), index, "; fill it in, or delete the row")
    frame = pd.DataFrame({"model": "true", "group": columns["game"], **columns})
    if (twice := frame.duplicated([*INSTANCE, "config", "seed"])).any():
        message = " again, for the same game, level and config; delete or renumber one"
        raise reader.refuse(twice.argmax(), places["seed"], message)
    names = [it for it in frame.columns if it not in (*_COLUMNS, "group", "model")]
    for name in names:
        if (other := frame[name] != frame.groupby(INSTANCE)[name].transform("first")).any():
            message = ", unlike earlier on its level; a feature has one value a level, so drop it"
            raise reader.refuse(other.argmax(), places[fold(name)], message)
    if (other := frame.group != frame.groupby("game").group.transform("first")).any():
        message = ", unlike earlier in its game; give each game one group"
        raise reader.refuse(other.argmax(), places["group"], message)
    if not names:
        warnings.warn(f"{path}: no features, so the single best is always chosen", stacklevel=2)
    configs = {name: planner_text(name) for name in frame.config.unique()}
    episodes = frame.assign(seed=pd.factorize(frame.seed, sort=True)[0])
    return tabulate(episodes, frame.groupby(INSTANCE)[names].first(), configs, path)


def _from_results(paths: Sequence[Path], progress: Callable[[int, int], None]) -> Performance:
    parts, files = [], dict[str, str | None]()
    for path in paths:
        with open_store(path) as store:
            files |= store.game_files()
            episodes = all_episodes(store)
        if any(is_gdl(Path(it)) or is_duel(Path(it)) for it in files.values() if it):
            raise InputError(f"{path}: holds GDL games or duels, without features; leave them out")
        if episodes.error.notna().all():
            raise InputError(f"{path}: holds no finished episode; play some with `fml compare`")
        searches = episodes.agent_settings.map(_is_search)
        usable = searches & episodes.model_settings.map(_is_reproducible)
        left_out = episodes[~usable & (episodes.model != "")]
        for label in (left_out.agent + " on " + left_out.model).unique():
            message = f"{path}: {label} is left out; only fml's searches on 'true' or recipes count"
            warnings.warn(message, stacklevel=2)
        parts.append(episodes[episodes.error.isna() & usable.astype(bool)].assign(file=path))
    frame = pd.concat(parts).drop_duplicates(KEY_COLUMNS)
    configs, calls = _configs(frame, paths[0])
    frame = frame.assign(config=frame.agent, model=frame.model_settings).astype({"won": float})
    features, words = {}, dict[str, set[tuple[str, ...]]]()
    games = list(frame.groupby("game", sort=False))
    for name, rows in games:
        first = rows.iloc[0]
        file = files.get(first.digest)
        with warnings.catch_warnings(action="ignore"):  # those of its files were given in play
            game = load_game(file if file and os.path.isfile(file) else name)
            if set(rows.digest) != {game.digest}:
                raise InputError(f"{first.file}: {name} was played on other files; restore them")
            for settings, played in rows.groupby("model"):
                model = _model(game, settings, played.iloc[0].file)
                for level in played.level.unique():
                    features[name, level, settings] = level_features(game, level, model, 0, calls)
        words[name] = rule_words(game.rules) if isinstance(game, VGDLGame) else {(name,)}
        progress(len(words), len(games))
    table = pd.DataFrame.from_dict(features, orient="index").drop(columns="area", errors="ignore")
    episodes = frame.assign(group=frame.game.map(_groups(words)))
    return tabulate(episodes, table.fillna(0), configs, paths[0])


def _is_search(settings: str) -> bool:
    keywords = msgspec.json.decode(settings)
    return keywords["planner"] in PLANNERS.keys() - {"hyper", "random"} and "code" not in keywords


def _is_reproducible(settings: str) -> bool:
    return msgspec.json.decode(settings)["kind"] in ("true", "recipe")


def _configs(frame: pd.DataFrame, place: Path) -> tuple[dict[str, str], int | None]:
    """Return each agent's planner text without the budget, and the calls a move that all share."""
    configs: dict[str, str] = {}
    budgets = set()
    for label, settings in frame[["agent", "agent_settings"]].drop_duplicates().to_numpy():
        name, keywords = keywords_of(settings)
        budgets.add((keywords.pop("calls", None), keywords.pop("ms", None)))
        if configs.setdefault(label, text := describe(make_planner(name, **keywords))) != text:
            raise InputError(f"{place}: {label!r} has other settings in another file; relabel one")
    if len(budgets) != 1:
        raise InputError(f"{place}: its searches have {len(budgets)} budgets; compare some on one")
    if frame.groupby("agent").agent_settings.nunique().max() > 1:
        raise InputError(f"{place}: another file was played by other code of fml; tune on one")
    return configs, budgets.pop()[0]


def _model(game: Game, settings: str, results: Path) -> object:
    if msgspec.json.decode(settings)["kind"] == "true":
        return None
    if (file := fit_file(game, settings, fits_folder(results))).is_file():
        return load_model(file)
    raise InputError(
        f"{results}: a model of {game.name} is not in {results}.models; "
        "restore that folder, or compare on 'true' and on recipes"
    )


def _groups(words: dict[str, set[tuple[str, ...]]]) -> dict[str, str]:
    """Group games whose rules have a Jaccard similarity above `_SHARED_RULES`, transitively."""
    sets = DisjointSet(words)
    for (first, ours), (second, theirs) in combinations(words.items(), 2):
        if len(ours & theirs) > _SHARED_RULES * len(ours | theirs):
            sets.merge(first, second)
    return {name: sets[name] for name in words}
