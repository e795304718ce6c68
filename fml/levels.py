"""Choosing levels."""

from collections.abc import Iterable

from fml.defaults import TRAINING_LEVELS
from fml_engine.contract.errors import InputError
from fml_engine.contract.state import Game


def training_levels(game: Game) -> list[int]:
    return list(game.levels[:TRAINING_LEVELS])


def require_levels(game: Game, levels: Iterable[int]) -> list[int]:
    """Return the levels in order, each once, having checked that each can be played."""
    choices = f"choose from {', '.join(map(str, game.levels))}"
    if not isinstance(levels, Iterable) or not (levels := list(levels)):
        raise InputError(f"levels is {levels!r}; give a list, and {choices}")
    for level in levels:
        if level not in game.levels:
            raise InputError(f"{game.name} has no level {level!r}; {choices}")
        game.reset(level)
    return sorted(set(map(int, levels)))
