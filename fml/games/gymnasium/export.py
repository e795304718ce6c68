"""`fml.to_gymnasium`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from fml.common.levels import require_levels
from fml.games.versus import Versus
from fml.models.custom import as_model
from fml.models.model import Model, require_choice
from fml.models.relatedness import require_related
from fml_datasets.dataset import shows_fluents
from fml_engine.contract.custom import require_extra
from fml_engine.contract.errors import InputError, require_count
from fml_engine.contract.observation import Observation
from fml_engine.contract.state import Game, StateLike, action_names_of, require_game

_MODEL_TICKS = {True: 2_000, False: 500}  # with objects and without: a model knows no step limit
_MOST_STARTS = 1_000  # of a level


def to_gymnasium(
    source: Game | Model,
    *,
    model: Any = None,
    levels: Iterable[int] | None = None,
    observation: str = "grid",
    render_mode: str | None = None,
    max_ticks: int | None = None,
) -> Any:
    """Return a `gymnasium.Env` that plays a game, or a model from the starts of its training.

    With both a game and `model`, the model plays from the game's starts. `observation` is "grid"
    or "rgb"; a world of values shows those in place of a grid.
    """
    require_extra("gymnasium", "gymnasium")
    from fml.games.gymnasium.environment import Environment
    from fml.games.gymnasium.views import View

    as_pixels = require_choice("observation", observation, ("grid", "rgb")) == "rgb"
    if render_mode is not None:
        require_choice("render_mode", render_mode, Environment.metadata["render_modes"])
    if shows_fluents(source.data_) if isinstance(source, Model) else isinstance(source, Versus):
        raise InputError("a GDL game or a duel changes its legal moves; play it with fml.play")
    starts: dict[int, list[Observation]] = defaultdict(list)
    if isinstance(source, Model):
        model, _ = source, source.train_levels
        data = source.data_ if levels is None else source.data_.select(levels=levels)
        for episode in data.episodes:
            if len(episode) and len(starts[episode.origin.level]) < _MOST_STARTS:
                starts[episode.origin.level].append(next(episode.observations()))
    else:
        source = require_game(source)
        for level in source.levels if levels is None else require_levels(source, levels):
            starts[level].append(source.reset(level).observe())
    stand_in = None if model is None else as_model(model)
    if stand_in and not isinstance(source, Model):
        require_related(stand_in, source)

    def start(level: int, seed: int) -> StateLike:
        if isinstance(source, Model):
            return source.start(starts[level][seed % len(starts[level])], seed=seed)
        state = source.reset(level, seed)
        return stand_in.start(state.observe(), seed=seed) if stand_in else state

    states = [start(level, 0) for level in starts]
    firsts, names = (
        [it.observe() for it in states],
        action_names_of(states[0], starts[min(starts)][0]),
    )
    shapes = {
        (it.width, it.height, getattr(it.grid, "shape", ())): it
        for own in starts.values()
        for it in own
    }
    firsts[0] = replace(firsts[0], space=firsts[0].space or starts[min(starts)][0].space)
    firsts += [stand_in.start(it).observe() for it in shapes.values()] if stand_in else []
    of_objects, known = bool(len(firsts[0].objects)), dict[str, str]()
    if of_objects:  # so that a model has the channels of its game
        seen = starts[min(starts)][0]
        known = dict(zip(seen.type_names, seen.categories, strict=True))
    if max_ticks is None and stand_in:
        max_ticks = _MODEL_TICKS[of_objects]
    limit = None if max_ticks is None else require_count("max_ticks", max_ticks)
    return Environment(
        start, sorted(starts), names, View(firsts, as_pixels, known), limit, render_mode
    )
