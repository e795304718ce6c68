"""Where the episodes of an environment begin."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from fml.common.levels import require_levels
from fml.models.custom import AnyModel, as_model
from fml.models.model import Model
from fml.models.relatedness import require_related
from fml_engine.contract.compiled.generator import reseed
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation
from fml_engine.contract.state import Game, State, StateLike, require_game

SEEDS = 2**31  # an episode's seed is below this
_MOST_FIRSTS = 1_000  # of a level


class Starts:
    """A game's starts, played by the game or by a model; or those of a model's training.

    `firsts` has first observations by level: one from a game, or those of the training episodes.
    """

    def __init__(self, source: Game | Model, model: Any, levels: Iterable[int] | None) -> None:
        self.game: Game | None = None
        self.model: AnyModel | None = None
        firsts: dict[int, list[Observation]] = defaultdict(list)
        if isinstance(source, Model):
            if model is not None:
                raise InputError("the source is a model already; leave out model=, or give a game")
            self.model = source
            data = source.data_ if levels is None else source.data_.select(levels=levels)
            for episode in data.episodes:
                if len(episode) and len(firsts[episode.origin.level]) < _MOST_FIRSTS:
                    firsts[episode.origin.level].append(next(episode.observations()))
        else:
            self.game = game = require_game(source)
            for level in game.levels if levels is None else require_levels(game, levels):
                firsts[level].append(game.reset(level).observe())
            if model is not None:
                self.model = as_model(model)
                require_related(self.model, game)
        self.firsts, self.levels = dict(firsts), tuple(sorted(firsts))

    def place_of(self, level: Any) -> int:
        """Return a level's place in `levels`."""
        if np.ndim(level) or level not in self.levels:
            raise InputError(f"level is {level!r}; choose from {', '.join(map(str, self.levels))}")
        return self.levels.index(level)

    def first(self, level: int, seed: int) -> Observation:
        """Return the observation from which the model plays an episode."""
        if self.game is not None:
            return self.game.reset(level, seed).observe()
        return self.firsts[level][seed % len(self.firsts[level])]

    def state(self, level: int, seed: int) -> StateLike:
        """Return the first state of an episode. A compiled one's generator starts from `seed`."""
        if self.model is None:
            assert self.game is not None
            return self.game.reset(level, seed)
        state = self.model.start(self.first(level, seed), seed=seed)
        if isinstance(state, State):
            reseed(state.header.generator, seed)
        return state
