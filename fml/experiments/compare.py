"""`fml.compare`, and what it returns."""

import os
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from fml.agents.registry import AnyPlanner
from fml.agents.result import Result
from fml.common.defaults import EPISODES
from fml.experiments.plan import make_plan
from fml.experiments.runner import play_missing
from fml.experiments.scheduler import count_workers, is_timed
from fml.experiments.stages import silent
from fml.games.registry import load_game
from fml.games.versus import AGAINST
from fml.models.model import Model
from fml.report.exports import export
from fml.results.accuracy import Accuracies
from fml.results.costs import Costs
from fml.results.frames import all_episodes, select_episodes
from fml.results.game_files import is_game_of
from fml.results.store import open_store
from fml.results.summary import Summary, summarise
from fml.workers.limits import require_limits
from fml.workers.samples import tried_in_a_worker
from fml_engine.contract.errors import InputError, require_count
from fml_engine.contract.files import PathLike, as_path
from fml_engine.contract.observation import Observation
from fml_engine.contract.state import Game, require_game

_NAME_IT = "give the game after the file, with the options that it had"


class Comparison:
    """Episodes of a results file, and their statistics."""

    def __init__(self, path: Path, episodes: pd.DataFrame) -> None:
        self.path, self.episodes = path, episodes
        self.accuracies: Accuracies = {}
        self.costs: Costs = {}

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.episodes):,} episodes in {self.path}>"

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.episodes, self.accuracies, self.costs)

    def export(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Fill a folder with `report.html`, CSV files, LaTeX tables, and plots as SVG and PDF."""
        export(self.episodes, self.summary, as_path(path), overwrite)

    def replay(self, episode: int, *, game: Game | None = None) -> list[Observation]:
        """Play the episode with this `id` again, and return what was seen at each tick.

        The game is taken from the results file, or else found by its name.
        """
        rows = self.episodes[self.episodes.id == require_count("episode", episode)]
        place = f"{self.path}: episode {episode}"
        if rows.empty:
            raise InputError(f"{place} is not in this comparison; take an id from its episodes")
        row = rows.iloc[0]
        if pd.notna(row.error):
            raise InputError(f"{place} failed ({row.error}); choose one that finished")
        with open_store(self.path) as store:
            name, path, actions = store.recording(int(episode))
        if game is None:
            try:
                rules, _, opponent = name.partition(AGAINST)
                source = path if path and os.path.exists(path) else rules
                game = load_game(source, opponent=opponent or None)
            except InputError:
                raise InputError(f"{place}: cannot find {name}; {_NAME_IT}") from None
        game = require_game(game)
        if not is_game_of(game, name, row.digest, row.agent_settings):
            raise InputError(f"{place} was played on other rules or levels; {_NAME_IT}")
        outcome = row.outcome if pd.notna(row.outcome) else None
        result = Result(int(row.level), int(row.seed), outcome, row.score, actions)
        seen = list(result.observations(game))
        last = seen[-1]
        if (last.outcome, last.score, last.tick) != (outcome, row.score, row.ticks):
            raise InputError(f"{place} now ends differently; replay it with fml {row.fml_version}")
        return seen


def compare(
    games: PathLike | Game | Sequence[PathLike | Game] | Mapping[str, PathLike | Game],
    agents: str | AnyPlanner | Sequence[str | AnyPlanner] | Mapping[str, str | AnyPlanner],
    *,
    models: PathLike | Model | Sequence[PathLike | Model] | Mapping[str, PathLike | Model] = "true",
    opponents: str | AnyPlanner | Sequence[str | AnyPlanner] | None = None,
    levels: Iterable[int] | str | None = None,
    episodes: int = EPISODES,
    calls: int | None = None,
    ms: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    timeout: float | None = None,
    memory_mb: int | None = None,
    cluster: Any = None,
    shard: str | None = None,
    out: PathLike | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Play each agent on each model, game and level, all on the same seeds.

    A model is "true", a fitted one or its file, or a recipe: "tree,steps=1000+5000,seeds=0-2". The
    levels are by default those that no model was trained on. Only the episodes that the file `out`
    lacks are played; without `out`, a temporary file lasts as long as the result. `progress` is
    called with the fits and episodes done, and their number.
    `cluster` is a Dask client or address to play on, and `shard="3/8"` plays one part.
    A game of several players is played against each of `opponents`, who have the same `calls`.
    An episode with your own code fails if a move takes over `timeout` seconds, or if it takes over
    `memory_mb` of memory.
    """
    path = Path(tempfile.mkdtemp(prefix="fml-"), "compare.sqlite") if out is None else as_path(out)
    comparison = Comparison(path, pd.DataFrame())
    if out is None:
        weakref.finalize(comparison, shutil.rmtree, path.parent, ignore_errors=True)
    limits, fits = require_limits(timeout, memory_mb), fits_folder(path)
    with tried_in_a_worker(limits):
        plan = make_plan(
            games, agents, models, levels, episodes, seed, calls, ms, fits, shard, opponents
        )
    processes = count_workers(workers, cluster is None and is_timed(plan.agents))
    with open_store(path, create=True) as store:
        play_missing(plan, store, processes, cluster, limits, progress or silent())
        labelled = ((it.game.name, it.agent.label, it.model.label, it.key) for it in plan.jobs())
        comparison.episodes = frame = select_episodes(store, labelled)
        comparison.accuracies, comparison.costs = store.accuracies(), store.costs()
    if len(errors := frame.error.dropna()):
        message = f"{len(errors):,} of {len(frame):,} episodes failed, the first with"
        warnings.warn(f"{message} {errors.iloc[0]}", stacklevel=2)
    return comparison


def fits_folder(results: Path) -> Path:
    """Return the folder beside a results file in which its fitted models are kept."""
    return Path(f"{results.absolute()}.models")


def load_comparison(path: PathLike) -> Comparison:
    """Open all that a results file holds, without playing. A run may be writing to it."""
    with open_store(as_path(path)) as store:
        comparison = Comparison(as_path(path), all_episodes(store))
        comparison.accuracies, comparison.costs = store.accuracies(), store.costs()
    return comparison
