"""Play an episode with an agent that is handed observations only."""

import math
from collections.abc import Callable
from typing import Any

from fml.agents.first_use import compile_for
from fml.agents.learning.agent import POLICY, LearningAgent
from fml.agents.result import Result, count_algorithms
from fml_datasets.kinds import origin_of
from fml_engine.contract.errors import InputError
from fml_engine.contract.state import Game, action_names_of, index_of


def play_learning(
    game: Game,
    agent: Any,
    level: int,
    seed: int,
    *,
    limit: float = math.inf,
    may_give_up: bool = False,
    on_tick: Callable[[int], None] = lambda tick: None,
) -> Result:
    """Play until the episode ends, `limit` ticks have passed, or the agent gives up, if it may.

    The agent is a `LearningAgent`, or has `act(seen)` and `follow(action, seen)` as that does.
    """
    if isinstance(agent, LearningAgent):
        compile_for(game, agent.planner, learning=True)
    state, actions, algorithms = game.reset(level, seed), list[str](), list[str | None]()
    seen, is_ours = state.observe(), isinstance(agent, LearningAgent)
    names = action_names_of(state, seen)
    if callable(getattr(agent, "gives_up", None)):
        raise InputError("gives_up is a method; make it an attribute or a property")
    if is_ours:
        agent.begin(seen, origin_of(game, level, seed, POLICY, seen))
    while not seen.done and len(actions) < limit:
        actions.append(names[index_of(agent.act(seen), names)])
        algorithms.append(agent.algorithm if is_ours else None)
        state.step(actions[-1])
        agent.follow(actions[-1], seen := state.observe())
        on_tick(len(actions))
        if may_give_up and getattr(agent, "gives_up", False):
            break
    if is_ours:
        agent.end()
    played = seen.outcome, seen.score, tuple(actions)
    return Result(level, seed, *played, algorithms=count_algorithms(algorithms))
