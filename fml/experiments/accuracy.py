"""Score the predictions of a comparison's models, on random play of the levels that it plays."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import chain

from fml.collecting.collect import collect_test_episodes
from fml.common.labels import canonical
from fml.evaluation.kinds import SCORERS
from fml.evaluation.tally import HeldOut
from fml.experiments.plan import GamePlan, Plan
from fml.experiments.scheduler import sendable
from fml.experiments.sources import TRUE, Source, model_from
from fml.models.model import Model
from fml.results.accuracy import Accuracy, accuracy_of
from fml.results.costs import Cost
from fml.results.store import Store
from fml.workers.limits import Limits
from fml.workers.pool import Pool
from fml.workers.tasks import Failure, Task
from fml_engine.contract import heartbeat
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.sources import fml_code
from fml_engine.contract.state import Game

STEPS = 1_000


def unscored(plan: Plan, store: Store) -> Iterator[tuple[GamePlan, Source]]:
    """Yield the models that have played, and whose accuracy on this plan's test is not stored."""
    played, tests = {(digest, model) for digest, _, model in store.mean_seconds()}, store.tests()
    for game_plan in plan.game_plans:
        for model in game_plan.models:
            key, is_there = (game_plan.game.digest, model.settings), _is_there(model)
            if is_there and key in played and tests.get(key) != _test(plan, game_plan):
                yield game_plan, model


def score_missing(plan: Plan, store: Store, pool: Pool, limits: Limits) -> None:
    """Store each accuracy and size. A model that cannot be scored gets a warning, and stays."""
    models, tasks = list(unscored(plan, store)), []
    for game_plan, model in models:
        arguments = sendable(model, pool.remote), game_plan.levels, plan.seed
        runs_custom_code = model.instance is not None or game_plan.game.is_environment
        needed = limits.for_budget(STEPS, None) if runs_custom_code else None
        tasks.append(Task(_score, game_plan.game, arguments, needed))
    for number, scored in chain.from_iterable(pool.run(enumerate(tasks))):
        game_plan, model = models[number]
        if isinstance(scored, Failure):
            subject = f"the predictions of {model.label} in {game_plan.game.name}"
            cause = f"{scored.error}\n{scored.users_traceback}".strip()
            warnings.warn(f"{subject} cannot be scored: {cause}", stacklevel=2)
        else:
            key, (accuracy, size) = (game_plan.game.digest, model.settings), scored
            if size is not None:
                store.add_cost(*key, Cost(size))
            store.add_accuracy(*key, _test(plan, game_plan), accuracy)


def _is_there(model: Source) -> bool:
    return model.file.exists() if model.file else model != TRUE


def _test(plan: Plan, game_plan: GamePlan) -> str:
    return canonical({"levels": game_plan.levels, "seed": plan.seed, "fml_code": fml_code()})


@heartbeat.watched()
def _score(
    game: Game, source: Source, levels: Sequence[int], seed: int
) -> tuple[Accuracy, int | None]:
    """Return the model's accuracy, and its size unless it is a user's own."""
    model, seed = model_from(source), derive_seed(seed, "evaluate")
    assert model is not None
    with warnings.catch_warnings(action="ignore"):  # such as of types that training never saw
        data = collect_test_episodes(game, levels, STEPS, seed)
        scorer, test = SCORERS[data.kind], HeldOut(data, None, seed, lambda *_: heartbeat.beat())
        accuracy = accuracy_of(scorer.score(model, test), scorer.probabilities(model, test))
    return accuracy, model.size_ if isinstance(model, Model) else None
