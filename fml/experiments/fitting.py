"""Fit the recipes of a comparison. Those that differ only in their learner share one dataset.

A model's file holds its transitions. So one recipe collects them, and the others read its file.
"""

import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, chain
from pathlib import Path

import msgspec

from fml.collecting.collect import POLICIES, collect
from fml.common.labels import canonical
from fml.experiments.jobs import Job
from fml.experiments.plan import Plan
from fml.experiments.scheduler import sendable
from fml.experiments.sources import Source, model_from
from fml.models.learners.registry import make_learner
from fml.results.costs import Cost
from fml.results.store import Store
from fml.workers.limits import Limits
from fml.workers.pool import Pool
from fml.workers.tasks import Failure, Task
from fml_datasets.dataset import Dataset
from fml_engine.contract import heartbeat
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import write_atomically
from fml_engine.contract.state import Game

Fits = dict[Path, tuple[Game, Source]]
"""Recipes, by the file that is to keep each fit."""
_WARM_UP_STEPS = 100
_warmed_up: set[tuple[object, ...]] = set()  # learner and kind of observation, in this process


def missing_fits(jobs: Iterable[Job]) -> Fits:
    """Return the recipes of these jobs whose files are missing."""
    recipes = {it.model.file: (it.game, it.model) for it in jobs if it.model.recipe}
    return {file: recipe for file, recipe in recipes.items() if file and not file.exists()}


def fit_all(
    fits: Fits, plan: Plan, store: Store, pool: Pool, limits: Limits
) -> Iterator[tuple[Path, Failure | None]]:
    """Write each fit's file and store its cost. Yield the file when it is done or has failed."""
    alike: dict[tuple[str, str], list[Source]] = {}
    for game_plan in plan.game_plans:
        for model in (it for it in game_plan.models if it.recipe):
            alike.setdefault(_dataset_of(game_plan.game, model), []).append(model)

    def task(game: Game, model: Source) -> Task:
        """Only collecting with a user's policy has limits."""
        assert model.recipe
        for other in alike[_dataset_of(game, model)]:
            if other.file and other.file.exists():
                return Task(_fit, game, (model, sendable(other, pool.remote)))
        needed = None if model.recipe["policy"] in POLICIES else limits
        return Task(_fit, game, (model, None), needed)

    firsts: dict[tuple[str, str], Path] = {}
    for file, recipe in fits.items():
        firsts.setdefault(_dataset_of(*recipe), file)
    collecting = set(firsts.values())
    for files in firsts.values(), [it for it in fits if it not in collecting]:
        for file, fit in chain.from_iterable(pool.run((it, task(*fits[it])) for it in files)):
            if not isinstance(fit, Failure):
                (game, model), (content, cost) = fits[file], fit
                store.add_cost(game.digest, model.settings, cost)
                write_atomically(file, content)
            yield file, fit if isinstance(fit, Failure) else None


def _dataset_of(game: Game, model: Source) -> tuple[str, str]:
    """Return what is equal for the recipes that collect the same transitions."""
    return game.digest, canonical(msgspec.json.decode(model.settings) | {"learner": None})


def _fit(game: Game, source: Source, fitted_alike: Source | None) -> tuple[bytes, Cost]:
    """Fit as a recipe says, and return the content of the model's file and its cost.

    The time leaves out collecting, saving, and the loading of libraries and compiled code.
    """
    recipe = source.recipe
    assert recipe
    if fitted_alike and (other := model_from(fitted_alike)):
        data = other.data_
    else:
        options = {name: recipe[name] for name in ("steps", "policy", "seed")}
        with heartbeat.watched():
            data = collect(game, levels=source.train_levels, **options)
    _warm_up(recipe["learner"], data)
    start = time.thread_time()
    model = make_learner(recipe["learner"]).fit(data)
    cost = Cost(model.size_, time.thread_time() - start)
    with tempfile.TemporaryDirectory(prefix="fml-") as scratch:
        model.save(file := Path(scratch, "model.fml"))
        return file.read_bytes(), cost


def _warm_up(learner: str, data: Dataset) -> None:
    """Once in a process, fit on the first episodes, which loads what the learner needs."""
    seen = next(data.episodes[0].observations())
    if (key := (learner, data.kind, seen.grid is None, seen.screen is None)) not in _warmed_up:
        count = 1 + sum(it < _WARM_UP_STEPS for it in accumulate(map(len, data.episodes)))
        with suppress(InputError):  # so few may be too few
            make_learner(learner).fit(Dataset(data.episodes[:count]))
        _warmed_up.add(key)
