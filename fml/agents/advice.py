"""Recommend an action for one state, by planning on a model of values."""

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
    """`sensors` has the state's values by name. `exploring` trusts the model outside its data."""
    searcher, *others = (
        make_planner(planner, calls=calls, ms=ms, seed=seed ^ number) for number in range(_SEARCHES)
    )
    state = model.start(sensors, seed=seed, exploring=exploring)
    assert isinstance(state, ArrayState)
    cases, outside, searched = state.cases(), state.outside(), state.for_planning()
    action = searcher.act(searched)
    rivals = {other.act(searched) for other in others} - {action}
    withheld = [it for it in cases if it not in searched.legal_actions]
    return Advice(
        action=action,
        algorithm=getattr(searcher, "algorithm", searcher.name),
        action_values=_action_values(searcher, withheld, state.reward_spread),
        rivals=sorted(rivals),
        cases=cases,
        outside={name: (state.observe().sensors[name], it) for name, it in outside.items()},
        likeliest=state.predict(action),
        saw_rewards=any(episode.rewards.any() for episode in model.data_.episodes),
    )


def _action_values(searcher: object, withheld: list[str], penalty: float) -> dict[str, float]:
    """An action that the planner was not offered counts as its worst one, less the penalty."""
    values = {name: it.value for name, it in getattr(searcher, "root_statistics", {}).items()}
    if values:
        values |= dict.fromkeys(withheld, min(values.values()) - penalty)
    return {name: round(value, 9) + 0.0 for name, value in values.items()}  # never -0.0
