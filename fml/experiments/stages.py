"""The progress of work that has several stages, one after another."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Is called with the work done and its total, which is 0 if unknown."""
Stages = Callable[[str], Progress]
"""Is called with the name of a stage as that begins, and returns the stage's `Progress`."""


def silent(stage: str = "") -> Progress:
    return lambda done, total: None


def prefixed(stages: Stages, subject: str) -> Stages:
    """Put a subject, such as a game's name, before the name of each stage."""
    return lambda stage: stages(f"{subject}: {stage}")
