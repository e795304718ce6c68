"""Recommend an action for one state, by planning on a model of values."""

import math
from typing import Any, NamedTuple

from fml.agents.registry import make_planner
from fml.models.arrays.state import ArrayState
from fml.models.model import Model
from fml_engine.contract.observation import Observation

_SEARCHES = 4  # the first gives the advice, and the others tell whether its seed mattered


class Advice(NamedTuple):
    action: str
    algorithm: str  # the search that chose it
    action_values: dict[str, float]  # empty if the planner keeps none
    rivals: list[str]  # other actions, which the planner chose with other seeds
    cases: dict[str, int]  # by action: the training transitions near the state
    outside: dict[str, tuple[Any, float]]  # by sensor outside the data: its value, the nearest
    likeliest: Observation  # after the action
    saw_rewards: bool  # in the training data


class _Search(NamedTuple):
    action: str
    algorithm: str
    values: dict[str, float]


def sensor_names(model: Model) -> list[str]:
    """Return the names of a model's values. A model of anything else has none."""
    space = getattr(model.data_.episodes[0], "space", None)
    return [it.name for it in space.sensors] if space else []


def advise(
    model: Model,
    sensors: Any,
    planner: str,
    *,
    calls: int | None,
    ms: float | None,
    seed: int,
    exploring: bool,
) -> Advice:
    """`sensors` has the state's values by name. `exploring` trusts the model outside its data.

    An action that the planner is not offered counts as its worst one, less the range of rewards.
    """

    def search(state: ArrayState, number: int = 0, share: float = 1.0) -> _Search:
        some_calls, some_ms = calls and max(1, int(calls * share)), ms and ms * share
        searcher = make_planner(planner, calls=some_calls, ms=some_ms, seed=seed ^ number)
        action = searcher.act(state)
        values = {name: it.value for name, it in getattr(searcher, "root_statistics", {}).items()}
        return _Search(action, getattr(searcher, "algorithm", searcher.name), values)

    state = model.start(sensors, seed=seed, exploring=exploring)
    assert isinstance(state, ArrayState)
    cases, outside, searched = state.cases(), state.outside(), state.for_planning()
    searches = [search(searched, number) for number in range(_SEARCHES)]
    action, algorithm, values = searches[0]
    if all(it.action in it.values for it in searches):
        offered = searched.legal_actions
        share = min(1.0, _SEARCHES / len(offered))
        alone = (search(searched.offering_only(it), share=share).values for it in offered)
        action, values = _corrected(searches, {name: it[name] for it in alone for name in it})
    if values:
        withheld = [it for it in cases if it not in searched.legal_actions]
        values |= dict.fromkeys(withheld, min(values.values()) - state.reward_spread)
    return Advice(
        action=action,
        algorithm=algorithm,
        action_values={name: round(value, 9) + 0.0 for name, value in values.items()},  # no -0.0
        rivals=sorted({it.action for it in searches} - {action}),
        cases=cases,
        outside={name: (state.observe().sensors[name], it) for name, it in outside.items()},
        likeliest=state.predict(action),
        saw_rewards=any(episode.rewards.any() for episode in model.data_.episodes),
    )


def _corrected(searches: list[_Search], alone: dict[str, float]) -> tuple[str, dict[str, float]]:
    """Return the first search's action and values, corrected by searching each action alone.

    A search spends its calls on its favourite, so it can far underrate the others. Values from
    different searches are noisier to compare, so one counts only if it is higher by more than the
    range of the searches' best values.
    """
    action, _, values = searches[0]
    bests = [it.values[it.action] for it in searches]
    noise = max(bests) - min(bests)
    raised = {it: value for it, value in alone.items() if value > values.get(it, -math.inf) + noise}
    values = values | raised
    return max([action, *raised], key=values.__getitem__), values
