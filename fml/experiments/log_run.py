"""The whole job for a log: split it by episode, fit, evaluate and report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from fml.collecting.loading import load_dataset
from fml.evaluation.evaluate import evaluate
from fml.evaluation.metrics import ArrayEvaluation
from fml.experiments.run_folder import RunFolder
from fml.experiments.stages import Stages, prefixed
from fml.experiments.training import load_or_fit
from fml_datasets.columns import Renames
from fml_datasets.dataset import Dataset
from fml_datasets.kinds import first_steps
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import PathLike, as_path, file_name, locked, write_atomically

TRAINING_SHARE = 0.8
_LEAST_EPISODES = 5  # of fewer, one would be too much of the log to leave out
_MOST_TEST_STEPS = 20_000
_FILES = {"model.fml", "evaluation.json", "report.html"}


@dataclass(frozen=True, repr=False)
class LogRun(RunFolder):
    """One learner on a log. `path` is the folder of its model, evaluation and report."""

    learner: str
    path: Path
    train: Dataset
    test: Dataset
    evaluation: ArrayEvaluation

    def __repr__(self) -> str:
        sizes = f"fitted on {len(self.train):,} transitions, tested on {len(self.test):,}"
        return f"<Run of {self.learner} in {self.path}: {sizes}>"


def run_log(
    sources: Any,
    out: PathLike | None,
    learners: Sequence[str],
    columns: Renames | None,
    seed: int,
    stages: Stages,
) -> list[LogRun]:
    """Fill `out`, or a sub-folder for each of several learners. A model that is there is reused."""
    from fml.report.logs import render_log_report  # loads matplotlib

    data = load_dataset(sources, columns=columns)
    train, test = split_log(data, seed)
    parent = Path("out", file_name(data.games[0])) if out is None else as_path(out)
    runs = []
    for name in learners:
        folder = parent / name if learners[1:] else parent
        named = prefixed(stages, name) if learners[1:] else stages
        found = {it.name for it in folder.glob("[!.]*")}
        if found and not ("model.fml" in found and found <= _FILES):
            raise InputError(f"{folder}: holds other files and no run; choose another folder")
        with locked(folder):
            model = load_or_fit(train, name, folder / "model.fml", named)
            evaluation = evaluate(model, test, progress=named("Evaluating"))
            assert isinstance(evaluation, ArrayEvaluation)
            write_atomically(folder / "evaluation.json", msgspec.json.encode(evaluation))
            page = render_log_report(model, test, evaluation)
            write_atomically(folder / "report.html", page.encode())
        runs.append(LogRun(name, folder, train, test, evaluation))
    return runs


def split_log(data: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    """Return the training and the test part. Pieces of an episode, between gaps, stay together.

    Of a few episodes, the last fifth of each is the test part. That has at most 20,000 transitions.
    """
    wholes = [list(it) for _, it in groupby(data.episodes, lambda it: it.origin)]
    if len(wholes) >= _LEAST_EPISODES:
        share = max(TRAINING_SHARE, 1 - _MOST_TEST_STEPS / len(data))
        held_out = Dataset(it[0] for it in wholes).split(share, seed=seed)[1]
        origins = {it.origin for it in held_out.episodes}
        train = [it for it in data.episodes if it.origin not in origins]
        test = [it for it in data.episodes if it.origin in origins]
    else:
        cuts = [(it, math.ceil(TRAINING_SHARE * len(it))) for it in data.episodes]
        train = [it.part(0, cut) for it, cut in cuts]
        test = [it.part(cut, len(it)) for it, cut in cuts if cut < len(it)]
    if not test:
        raise InputError(
            f"{data.games[0]}: {len(data)} transitions are too few to test a model on; "
            "give a longer log, or use `fml fit`"
        )
    return Dataset(train), Dataset(first_steps(test, _MOST_TEST_STEPS))
