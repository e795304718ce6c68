"""`fml.to_gymnasium`."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

from fml.games.gymnasium.starts import Starts
from fml.games.versus import Versus
from fml.models.model import Model, require_choice
from fml.models.screens.state import ScreenState
from fml.models.tracked.state import TrackedState
from fml_engine.contract.board import categories_of
from fml_engine.contract.custom import require_extra
from fml_engine.contract.errors import InputError, require_count
from fml_engine.contract.observation import space_of
from fml_engine.contract.state import Game, action_names_of

_OBJECT_MODEL_TICKS, _ARRAY_MODEL_TICKS = 2_000, 500  # a model has no step limit of its own


def to_gymnasium(
    source: Game | Model,
    *,
    model: Any = None,
    levels: Iterable[int] | None = None,
    observation: str = "grid",
    render_mode: str | None = None,
    max_ticks: int | None = None,
    num_envs: int | None = None,
    threads: int | None = None,
) -> Any:
    """Return a `gymnasium.Env` that plays a game, or a model from the starts of its training.

    With both a game and `model`, the model plays from the game's starts. `observation` is "grid"
    or "rgb"; a world of values shows those in place of a grid. With `num_envs` it is a `VectorEnv`
    of so many, which are stepped together on up to `threads` threads, by default on all cores.
    """
    require_extra("gymnasium", "gymnasium")
    from fml.games.gymnasium.environment import Environment
    from fml.games.gymnasium.views import View

    as_pixels = require_choice("observation", observation, ("grid", "rgb")) == "rgb"
    if render_mode is not None:
        require_choice("render_mode", render_mode, Environment.metadata["render_modes"])
    if num_envs is None and threads is not None:
        raise InputError("threads step a vector environment; give num_envs too")
    is_gdl_model = isinstance(source, Model) and source.dynamics_.data.kind == "fluents"
    if is_gdl_model or isinstance(source, Versus):
        raise InputError("a GDL game or a duel changes its legal moves; play it with fml.play")
    starts = Starts(source, model, levels)
    states = [starts.state(level, 0) for level in starts.firsts]
    sample = starts.firsts[starts.levels[0]][0]
    firsts = [it.observe() for it in states]
    names = action_names_of(states[0], sample)
    if isinstance(states[0], TrackedState | ScreenState):  # which has its own order
        names = space_of(firsts[0]).actions
    firsts[0] = replace(firsts[0], space=firsts[0].space or sample.space)
    has_objects = bool(len(firsts[0].objects))
    if starts.model:
        every = chain(*starts.firsts.values())
        sizes = {(it.width, it.height, getattr(it.grid, "shape", ())): it for it in every}
        firsts += [starts.model.start(it).observe() for it in sizes.values()]
        if max_ticks is None:
            max_ticks = _OBJECT_MODEL_TICKS if has_objects else _ARRAY_MODEL_TICKS
    # A model gets the channels of its game, also for the types that it has never seen.
    known = categories_of(sample) if has_objects else {}
    limit = None if max_ticks is None else require_count("max_ticks", max_ticks)
    view = View(firsts, as_pixels, known)
    if num_envs is None:
        return Environment(starts, names, view, limit, render_mode)
    from fml.games.gymnasium.vector.making import vector_of  # compiles

    return vector_of(starts, names, view, limit, render_mode, num_envs, threads)
