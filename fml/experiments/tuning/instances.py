"""Compute features and play trials for the rows of a table, on all cores and resumably."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from fml.agents.hyper.features import Features, level_features
from fml.agents.hyper.trials import run_trials
from fml.common.labels import canonical
from fml.experiments.sources import Source, model_from
from fml.experiments.stages import Progress
from fml.workers.pool import LocalPool, ThreadPool
from fml.workers.tasks import Failure, Task
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.sources import fml_code
from fml_engine.contract.state import Game


class Instance(NamedTuple):
    """A row of a performance table, as it can be played again."""

    game: Game
    model: Source
    level: int
    calls: int | None
    ms: float | None
    episode_calls: float  # the mean over the table's episodes


class Simulations(NamedTuple):
    """Runs the simulations of `fml tune`. `journal` keeps each result, a line of JSON each."""

    workers: int
    journal: Path

    def features(self, instances: Sequence[Instance], progress: Progress) -> list[Features]:
        return self._run(_features, instances, [()] * len(instances), progress)

    def trials(
        self,
        instances: Sequence[Instance],
        shortlists: Sequence[dict[str, str]],
        most: int,
        seed: int,
        progress: Progress,
    ) -> list[tuple[str, int]]:
        """Return for each instance the label that the trials choose, and the calls they took."""
        arguments = [(list(it.items()), most, seed) for it in shortlists]
        return self._run(_trials, instances, arguments, progress)

    def _run(
        self,
        function: Callable[..., Any],
        instances: Sequence[Instance],
        arguments: Sequence[tuple[Any, ...]],
        progress: Progress,
    ) -> list[Any]:
        keys, tasks, done = [], {}, self._read()
        for (game, model, *rest, _), more in zip(instances, arguments, strict=True):
            about = fml_code(), game.digest, model.settings, function.__name__
            keys.append(key := canonical({"of": about, "with": [*rest, *more]}))
            if key not in done:
                tasks[key] = Task(function, game, (model, *rest, *more))
        left, pool = len(tasks), LocalPool(self.workers) if self.workers > 1 else ThreadPool(1)
        self.journal.parent.mkdir(parents=True, exist_ok=True)
        with pool, self.journal.open("ab", buffering=0) as journal:
            for key, result in (it for batch in pool.run(tasks.items()) for it in batch):
                if isinstance(result, Failure):
                    raise result.as_exception()
                journal.write(b"\n" + msgspec.json.encode([key, result]))
                done[key], left = result, left - 1
                progress(len(keys) - left, len(keys))
        return [done[key] for key in keys]

    def _read(self) -> dict[str, Any]:
        done = {}
        for line in self.journal.read_bytes().splitlines() if self.journal.is_file() else ():
            with suppress(msgspec.DecodeError):  # a line that a kill cut short is made again
                key, result = msgspec.json.decode(line, type=tuple[str, Any])
                done[key] = result
        return done


def _features(
    game: Game, model: Source, level: int, calls: int | None, ms: float | None
) -> Features:
    with warnings.catch_warnings(action="ignore"):  # they were given in play
        found = level_features(game, level, model_from(model), 0, calls, ms)
    return {name: float(value) for name, value in found.items()}


def _trials(
    game: Game,
    model: Source,
    level: int,
    calls: int | None,
    ms: float | None,
    shortlist: list[tuple[str, str]],
    most: int,
    seed: int,
) -> tuple[str, int]:
    """The seed is none of the table's, whose episodes then judge the choice."""
    seed = derive_seed(seed, "trials", level)
    with warnings.catch_warnings(action="ignore"):
        state, fitted = game.reset(level, seed), model_from(model)
        root = fitted.start(state.observe(), seed=seed) if fitted else state
        best, trials = run_trials(root, dict(shortlist), most, calls, ms, seed)
    return best, sum(it.calls for it in trials)
