"""What the store is given: the key of an episode, its result, and the game that it was in."""

from pathlib import Path
from typing import NamedTuple

from fml.agents.result import Result

Key = tuple[str, str, str, int, int]
"""An episode's game digest, agent settings, model settings, level and seed."""
Labels = dict[str, str]
"""The labels of agents or of models, by their settings as canonical JSON."""


class Played(NamedTuple):
    """A finished episode, and what it cost."""

    result: Result
    calls: int  # of the model's step, over all moves
    cpu_seconds: float


class GameRecord(NamedTuple):
    digest: str
    name: str
    path: Path | None  # of its files, if it has any
    models: Labels
