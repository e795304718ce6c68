"""`fml.learn`, and what it returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from fml.agents.registry import make_planner
from fml.agents.resuming import custom_code_digest
from fml.common.defaults import LEARNING_STEPS, PLANNER
from fml.common.levels import parse_levels, require_levels
from fml.common.version import __version__
from fml.experiments.game_sets import load_game_set
from fml.experiments.learning_agents import OURS, resolve_learners
from fml.experiments.learning_runs import OnDiscovery, learn_game
from fml.experiments.scheduler import count_workers
from fml.experiments.stages import Progress, silent
from fml.models.learners.registry import load_model
from fml.models.model import Model
from fml.models.relatedness import require_related
from fml.results.learning import BASELINES, LearningRun, LearningSettings, Standing, standings
from fml.workers.tasks import Task
from fml_engine.contract.errors import InputError, require_count, require_kind
from fml_engine.contract.files import PathLike, as_path, file_name, without_folders
from fml_engine.contract.seeds import require_seed
from fml_engine.contract.sources import fml_code
from fml_engine.contract.state import Game, require_learnable
from fml_search.base import require_budget


@dataclass(frozen=True, repr=False)
class Learned:
    """The runs in one game, those of the baselines included, and the files of its folder."""

    game: Game
    path: Path
    settings: LearningSettings
    runs: list[LearningRun]

    def __repr__(self) -> str:
        won = ", ".join(f"{name} {it.levels_won.value:g}" for name, it in self.standings.items())
        return f"<Learning of {self.game.name} in {self.path}: levels won {won}>"

    @property
    def standings(self) -> dict[str, Standing]:
        return standings(self.runs)

    @cached_property
    def model(self) -> Model:
        """That of the first run that a `LearningAgent` played."""
        if not (run := next((it for it in self.runs if it.number), None)):
            raise InputError(f"{self.path}: none of these agents leaves a model; add {OURS}")
        return load_model(run.folder(self.path) / "model.fml")

    @property
    def report(self) -> Path:
        return self.path / "report.html"


def learn(
    games: PathLike | Game | Sequence[PathLike | Game],
    agents: Any = OURS,
    *,
    out: PathLike | None = None,
    steps: int = LEARNING_STEPS,
    levels: Iterable[int] | str | None = None,
    learner: str | None = None,
    model: PathLike | None = None,
    planner: str = PLANNER,
    calls: int | None = None,
    ms: float | None = None,
    runs: int = 1,
    max_ticks: int | None = None,
    win: Any = None,
    loss: Any = None,
    seed: int = 0,
    workers: int | None = None,
    on_discovery: OnDiscovery | None = None,
    progress: Callable[[int, int], None] | None = None,
    on_stage: Callable[[str], object] | None = None,
) -> list[Learned]:
    """Let agents learn each game from nothing, level after level, as `fml learn` does.

    A level is repeated until it is won, or until the run has used `steps` ticks. An agent is
    "learning" with any options, such as "learning,learner=rules", or a class or an object with
    `act(seen)` and `follow(action, seen)`. Each makes `runs` runs, with the seeds from `seed` up,
    as do `planner` on the true game and random play. `learner`, `model`, a file to start from, and
    `planner` are the options of each "learning" that does not name its own.

    All is stored in the folder `out`, by default `out/learn/GAME`, with sub-folders for several
    games. A second call resumes, and may add agents and runs. In a single game, `on_discovery` is
    given each rule as it is found or corrected. `on_stage` and `progress` are as in `run`.
    """
    hooks = {"on_discovery": on_discovery, "progress": progress, "on_stage": on_stage}
    for name, hook in hooks.items():
        if not (hook is None or callable(hook)):
            raise InputError(f"{name} is {hook!r:.60}; pass a function")
    game_set = load_game_set(games, max_ticks=max_ticks, win=win, loss=loss)
    require_kind("planner", planner, str, 'a name such as "rhea,length=14"')
    steps, (calls, ms), seed = (
        require_count("steps", steps),
        require_budget(calls, ms),
        require_seed(seed),
    )
    seeds = [require_seed(seed + it) for it in range(require_count("runs", runs, most=1_000))]
    made = make_planner(planner, calls=calls, ms=ms)
    code, budget = custom_code_digest(planner, made), {"calls": calls} if calls else {"ms": ms}
    calls, ms = made.settings.get("calls", calls), made.settings.get("ms", ms)
    ours = {"planner": planner, "learner": learner, "model": model and as_path(model)}
    learners = resolve_learners(agents, {key: it for key, it in ours.items() if it}, budget)
    named = parse_levels(levels) if isinstance(levels, str) else levels
    named = list(named) if isinstance(named, Iterable) else named  # for every game
    watcher, tasks = on_discovery if len(game_set.games) == 1 else None, list[Task]()
    for game in game_set.games:
        for given in filter(None, (it.keywords.get("model") for it in learners if it.is_ours)):
            require_related(given, game)
        settings = LearningSettings(
            *(__version__, fml_code(), game.name, game.digest),
            levels=_levels_of(game, named),
            steps=steps,
            planner=without_folders(planner),
            calls=calls,
            ms=ms,
            own_code=code,
        )
        tasks.append(Task(learn_game, game, (settings, planner, learners, seeds, watcher)))

    def stages(stage: str) -> Progress:
        if on_stage:
            on_stage(stage)
        return progress or silent()

    parent = Path("out", "learn", file_name(game_set.games[0].name) if game_set.alone else "")
    parent = parent if out is None else as_path(out)
    workers = count_workers(workers, timed=bool(ms))
    finished = game_set.fill(parent, tasks, workers, None, stages, "Learning games")
    labels = {*BASELINES, *(it.label for it in learners)}
    return [
        Learned(
            game,
            game_set.folder(parent, game),
            it.settings,
            [run for run in it.runs if run.agent in labels and run.seed in seeds],
        )
        for game, it in zip(game_set.games, finished, strict=True)
    ]


def _levels_of(game: Game, named: Iterable[int] | None) -> list[int]:
    """Return the levels to play in order. A world that has only seeds is played as its first."""
    if require_learnable(game).split == "seats":
        raise InputError(f"{game.name}: a GDL game is not learned in play; use fml run")
    levels = list(game.levels) if named is None else require_levels(game, named)
    if game.split == "seeds" and named is not None and levels[1:]:
        raise InputError(f"{game.name} has no levels to play in turn; leave out --levels")
    return levels[:1] if game.split == "seeds" else levels
