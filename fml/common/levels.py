"""Choosing levels."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from fml.common.defaults import TRAINING_LEVELS
from fml_engine.contract.errors import InputError

if TYPE_CHECKING:
    from fml_engine.contract.state import Game


def training_levels(game: Game) -> list[int]:
    """Return the levels that are for training, unless a user names others."""
    count = {"levels": TRAINING_LEVELS, "seeds": 1, "seats": len(game.levels)}[game.split]
    return list(game.levels[:count])


def levels_to_train(game: Game, tested: Collection[int] | None) -> list[int]:
    """Return the training levels less those in `tested`, which by default is the last level."""
    held_out = () if game.split == "seats" else tested or game.levels[-1:]
    return [level for level in training_levels(game) if level not in held_out]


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


def parse_levels(text: str | None) -> list[int] | None:
    """Read levels such as `3`, `0-2` or `0,2,4`."""
    if text is None:
        return None
    levels: list[int] = []
    for item in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,4})\s*(?:-\s*(\d{1,4})\s*)?", item)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else ()
        if not span:
            raise InputError(f"cannot read the levels {text!r}; write them like 3, 0-2 or 0,2,4")
        levels += span
    return levels
