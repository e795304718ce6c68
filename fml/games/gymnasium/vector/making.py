"""Choose between a compiled batch and single environments that take turns."""

from functools import partial
from typing import Any

from gymnasium.vector import SyncVectorEnv

from fml.games.gymnasium.actions import checked_actions
from fml.games.gymnasium.environment import Environment
from fml.games.gymnasium.starts import Starts
from fml.games.gymnasium.vector.batch import Batch
from fml.games.gymnasium.vector.compiled.layout import MAX_CHANNELS
from fml.games.gymnasium.vector.environment import CompiledVectorEnv
from fml.games.gymnasium.views import View
from fml.models.core.state import ModelState
from fml.models.objects.compiled.codes import MAX_SPRITES
from fml.workers.machine import usable_cores
from fml_engine.contract.compiled.facts import MAX_PLACED
from fml_engine.contract.errors import require_count
from fml_engine.vgdl.game import VGDLGame

MAX_ENVS = 16_384
_LEAST_A_THREAD = 256  # environments; fewer are stepped sooner than a thread wakes


class _CheckedVectorEnv(SyncVectorEnv):  # type: ignore[misc]
    def step(self, actions: Any) -> Any:
        """A bad action is refused before any environment has played."""
        return super().step(checked_actions(actions, (self.num_envs,), self.single_action_space.n))


def vector_of(
    starts: Starts,
    names: tuple[str, ...],
    view: View,
    max_ticks: int | None,
    render_mode: str | None,
    num_envs: int,
    threads: int | None,
) -> Any:
    count = require_count("num_envs", num_envs, 1, MAX_ENVS)
    if threads is None:
        threads = max(1, min(usable_cores(), count // _LEAST_A_THREAD))
    threads = min(require_count("threads", threads), count)
    if _is_compiled(starts, view):
        batch = Batch(starts, names, view, max_ticks, count, threads)
        return CompiledVectorEnv(starts, names, view, render_mode, batch)
    env = _CheckedVectorEnv(
        [partial(Environment, starts, names, view, max_ticks, render_mode)] * count
    )
    env.levels, env.action_names, env.channels = starts.levels, names, view.channels
    return env


def _is_compiled(starts: Starts, view: View) -> bool:
    """Tell whether no Python is needed to step a state and show it."""
    if view.as_pixels:
        return False
    if starts.model is None:
        return isinstance(starts.game, VGDLGame) and view.has_objects
    state = starts.state(starts.levels[0], 0)
    if not isinstance(state, ModelState):
        return False
    if not view.has_objects:
        return state.observe().kind == "arrays"
    if state.readout().symbols is not None:
        return len(view.channels) <= MAX_CHANNELS
    most = max(len(it.objects) for own in starts.firsts.values() for it in own)
    return most + MAX_SPRITES <= MAX_PLACED  # so many are all that `describe` lists
