"""`fml.run`, and what it returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from fml.agents.hyper.agent import HyperAgent
from fml.agents.registry import PLANNERS
from fml.agents.result import Result
from fml.common.defaults import EPISODES
from fml.experiments.game_sets import load_game_set
from fml.experiments.log_run import LogRun, run_log
from fml.experiments.pipeline import run_game
from fml.experiments.run_folder import RunFolder
from fml.experiments.scheduler import count_workers
from fml.experiments.settings import resolve_settings
from fml.experiments.sources import learner_names
from fml.experiments.stages import Progress, prefixed, silent
from fml.experiments.steps import names_logs
from fml.results.run import PlaySummary, RunSummary, Settings, Training, summarise_play
from fml.workers.limits import require_limits
from fml.workers.samples import tried_in_a_worker
from fml.workers.tasks import Task
from fml_datasets.columns import Renames
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import PathLike, as_path, file_name
from fml_engine.contract.seeds import require_seed
from fml_engine.contract.state import Game

_FOR_LOGS = "games", "out", "learner", "columns", "seed", "workers", "progress", "on_stage"


@dataclass(frozen=True, repr=False)
class Run(RunFolder):
    """One learner in one game: the content of `results.json`, and the other files of its folder."""

    game: Game
    path: Path
    settings: Settings
    training: Training | None  # with `minutes`
    summary: RunSummary
    played: dict[str, list[Result]]  # by agent

    def __repr__(self) -> str:
        agents = self.summary.agents.items()
        wins = ", ".join(f"{name} {it.wins}/{it.episodes}" for name, it in agents)
        subject = f"{self.settings.learner} on {self.game.name}"
        if self.summary.returns:
            means = ", ".join(f"{name} {it.mean_score:.4g}" for name, it in agents)
            return f"<Run of {subject} in {self.path}: mean returns {means}>"
        return f"<Run of {subject} in {self.path}: wins {wins}; retention {self.summary.retention}>"


class Runs(list[Run]):
    """The runs of each learner in turn, game by game. `path` is the folder that holds them all."""

    def __init__(self, runs: Iterable[Run], path: Path, one_game: bool) -> None:
        super().__init__(runs)
        self.path = path
        self.one_game = one_game  # and no suite, so the game has no sub-folder

    def __repr__(self) -> str:
        return "[" + ",\n ".join(map(repr, self)) + "]"

    @property
    def by_learner(self) -> dict[str, list[Run]]:
        groups: dict[str, list[Run]] = {}
        for it in self:
            groups.setdefault(it.settings.learner, []).append(it)
        return groups

    @cached_property
    def pooled(self) -> dict[str, PlaySummary]:
        """By learner, the win rates and the retention over all games."""
        groups = self.by_learner.items()
        return {name: summarise_play([it.played for it in runs]) for name, runs in groups}


def run(
    games: Any,
    *,
    out: PathLike | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    learner: str | Sequence[str] = "tree",
    planner: str | None = None,
    calls: int | None = None,
    ms: float | None = None,
    episodes: int = EPISODES,
    train_levels: Iterable[int] | str | None = None,
    test_levels: Iterable[int] | str | None = None,
    policy: str = "explore",
    max_ticks: int | None = None,
    win: Any = None,
    loss: Any = None,
    columns: Renames | None = None,
    seed: int = 0,
    workers: int | None = None,
    timeout: float | None = None,
    memory_mb: int | None = None,
    cluster: Any = None,
    shard: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    on_stage: Callable[[str], object] | None = None,
) -> Runs | list[LogRun]:
    """Collect, fit, play, evaluate and write a report, as `fml run` does with the same options.

    Each learner is fitted on `steps` transitions of each game's training levels, or on what
    `minutes` allow. The test levels are then played `episodes` times on the same seeds: by
    `planner` on the model, by it on the true game, and at random.

    `games` and `learner` are one or a list, and a game may be a loaded one. Levels are a list or a
    text such as "0-2". `planner`, `policy` and `learner` are texts, as on the command line.

    All is stored in the folder `out`, by default `out/GAME`, with sub-folders for several learners
    or games. A second call with the same settings and code resumes, or only reads the results.
    `cluster` is a Dask client or address to work on, and `shard="3/8"` takes one part of the games.
    `timeout` (seconds a move) and `memory_mb` limit a planner of your own. `on_stage` is given the
    name of each stage as it begins, and `progress` that stage's work done and its total. Games that
    run in worker processes are one stage.

    In place of games it takes a log, with its `columns`, as `load_dataset` does. Nothing is played
    then. The model is fitted on four fifths of the episodes and tested on the others.
    """
    given = {name: it for name, it in locals().items() if name not in _FOR_LOGS}
    for name, hook in ("progress", progress), ("on_stage", on_stage):
        if not (hook is None or callable(hook)):
            raise InputError(f"{name} is {hook!r:.60}; pass a function")

    def stages(stage: str) -> Progress:
        if on_stage:
            on_stage(stage)
        return progress or silent()

    if names_logs(games, columns):
        defaults = run.__kwdefaults__ or {}
        if extra := [name for name, it in given.items() if it != defaults[name]]:
            option = f"--{extra[0].replace('_', '-')}"
            raise InputError(f"{option} is for games, and nothing is played in a log; leave it out")
        return run_log(games, out, learner_names(learner), columns, require_seed(seed), stages)
    game_set = load_game_set(games, max_ticks=max_ticks, win=win, loss=loss).shard(shard)
    workers, learners = count_workers(workers), learner_names(learner)
    parent = Path("out", file_name(game_set.games[0].name) if game_set.alone else "")
    parent = parent if out is None else as_path(out)
    train, test = (
        it if isinstance(it, str) or not isinstance(it, Iterable) else list(it)  # for every game
        for it in (train_levels, test_levels)
    )
    limits = require_limits(timeout, memory_mb)
    with tried_in_a_worker(limits):
        by_game = {
            game: resolve_settings(
                game, train, test, steps, minutes, policy, planner, calls, ms, episodes, seed
            )
            for game in game_set.games
        }
    first = by_game[game_set.games[0]]
    workers = count_workers(workers, timed=not cluster and bool(first.ms))
    is_custom = first.planner not in PLANNERS or "heuristic" in first.planner_options
    task_limits = limits.for_budget(first.calls, first.ms) if is_custom else None
    tuned_file = first.planner_options.get("tuned") if first.planner == "hyper" else None
    tuned = tuned_file and HyperAgent(tuned_file).tuned
    runs = []
    for name in learners:
        folder = parent / name if learners[1:] else parent
        named = prefixed(stages, name) if learners[1:] else stages
        settings = {game: msgspec.structs.replace(it, learner=name) for game, it in by_game.items()}
        tasks = [Task(run_game, game, (it, tuned), task_limits) for game, it in settings.items()]
        finished = game_set.fill(folder, tasks, workers, cluster, named, "Running games")
        for game, it in zip(settings, finished, strict=True):
            path = game_set.folder(folder, game)
            runs.append(Run(game, path, settings[game], it.training, it.summary, it.played))
    return Runs(runs, parent, game_set.alone)
