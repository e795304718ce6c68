"""A run's dataset and model: made, or taken from its folder."""

from pathlib import Path

from fml.collecting.collect import collect, explore
from fml.collecting.loading import load_dataset
from fml.experiments.kinds import KINDS
from fml.experiments.stages import Stages
from fml.experiments.timed import stopwatch, train_in_time
from fml.models.learners.registry import load_model, make_learner, name_of
from fml.models.model import Model
from fml.results.run import Results, Settings, Training
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError
from fml_engine.contract.state import Game


def trained_model(
    game: Game, settings: Settings, results: Results, path: Path, stages: Stages
) -> Model:
    """Collect and fit, resuming either. `path` is the file of the run's `results`.

    With `minutes`, note in the results what the time allowed. Such training starts again if it was
    cut short, so that a model never gets more than its time.
    """
    folder, file = path.with_name("dataset"), path.with_name("model.fml")
    if settings.minutes is None:
        data = collect(
            game,
            levels=settings.train_levels,
            steps=settings.steps,
            policy=settings.policy,
            seed=settings.seed,
            out=folder,
            progress=stages("Collecting"),
        )
        return load_or_fit(data, settings.learner, file, stages)
    if not path.exists() and (folder.exists() or file.exists()):
        raise InputError(f"{path.parent}: holds part of another run; choose another folder")
    if results.training and folder.exists():
        return load_or_fit(load_dataset(folder), settings.learner, file, stages)
    if results.training and file.exists():
        model = load_model(file)
        model.data_.save(folder)
        return model

    results.training, results.summary, results.played = None, None, {}
    results.save(path)
    with stopwatch() as elapsed:
        model = train_in_time(
            explore(game, settings.train_levels, settings.policy, settings.seed),
            lambda: make_learner(settings.learner),
            60 * settings.minutes,
            settings.steps,
            elapsed,
            stages("Collecting and fitting"),
        )
        results.training = Training(len(model.data_), len(model.data_.episodes), elapsed())
    model.data_.save(folder, overwrite=True)
    results.save(path)
    model.save(file, overwrite=True)
    return model


def load_or_fit(data: Dataset, learner: str, path: Path, stages: Stages) -> Model:
    """Return the model in a file, which must be of this data and learner, or fit and save one."""
    if path.exists():
        model = load_model(path)
        if _episodes_of(model.data_) != _episodes_of(data):
            raise InputError(f"{path}: not fitted on this run's dataset; move it away to fit again")
        if name_of(model) != learner:
            raise InputError(f"{path}: not fitted by {learner}; move it away to fit again")
        return model
    model = make_learner(learner).fit(data, progress=stages("Fitting"))
    model.save(path)
    return model


def _episodes_of(data: Dataset) -> list[object]:
    content = KINDS[data.kind].content
    return [(it.origin, content(it)) for it in data.episodes]
