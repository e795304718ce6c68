"""All that a fitted model of a GDL game is, besides its trees."""

from typing import Annotated

import msgspec

from fml.models.arrays.schema import ENDING, Target
from fml.models.core.rule_summary import RuleSummary, is_whole
from fml.models.core.table import Count, Tree, is_sound
from fml_engine.contract.compiled.multiplayer import BEST_GOAL, MAX_MOVES, MAX_PLAYERS

SENSORS, SENSORS_VERSION = "fluents", 1
MAX_INPUTS = MAX_MOVES  # fluents and moves


class Pattern(msgspec.Struct, array_like=True):
    conditions: Annotated[list[tuple[Count, bool]], msgspec.Meta(min_length=1)]  # on fluents
    cases: Count  # the endings that showed it


class Schema(msgspec.Struct):
    """A tree's sensors are the fluents, and then the moves or, about the end, the `patterns`.

    A question's target is a fluent, a move (is it legal?), `ENDING`, or a role's `goal_target`.
    """

    roles: list[str]
    fluents: list[str]
    moves: list[list[str]]
    longest: Annotated[int, msgspec.Meta(ge=1, le=10**6)]  # episode
    patterns: list[list[Pattern]] = []  # in families, each of which is one sensor
    questions: list[Target] = []
    accounts: list[RuleSummary] = []

    @property
    def owned_moves(self) -> list[tuple[int, str]]:
        return [(player, move) for player, own in enumerate(self.moves) for move in own]

    @property
    def width(self) -> int:
        return len(self.fluents) + sum(map(len, self.moves))

    @property
    def targets(self) -> list[int]:
        return [*range(self.width), ENDING, *map(goal_target, range(len(self.roles)))]


def goal_target(player: int) -> int:
    return ENDING - 1 - player


def first_problem(schema: Schema, trees: list[Tree]) -> str | None:
    """Compiled code trusts every index."""
    if not 0 < len(schema.roles) == len(schema.moves) <= MAX_PLAYERS:
        return "its roles do not match"
    read = (fluent for own in schema.patterns for it in own for fluent, _ in it.conditions)
    if any(fluent >= len(schema.fluents) for fluent in read):
        return "a pattern is malformed"
    if schema.width > MAX_INPUTS:
        return f"{schema.width:,} fluents and moves, where the limit is {MAX_INPUTS:,}"
    targets = [question.target for question in schema.questions]
    if targets != schema.targets or not len(targets) == len(trees) == len(schema.accounts):
        return "its questions and trees do not match"
    for number, parts in enumerate(zip(schema.questions, trees, schema.accounts, strict=True)):
        if not _is_sound(schema, *parts):
            return f"tree {number} is malformed"
    return None


def _is_sound(schema: Schema, question: Target, tree: Tree, account: RuleSummary) -> bool:
    reads_moves = 0 <= question.target < len(schema.fluents)
    others = len(schema.patterns) * (question.target < 0)
    inputs = range(schema.width if reads_moves else len(schema.fluents) + others)
    most = BEST_GOAL if question.target < ENDING else 1
    return (
        all(0 <= it.amount <= most and not it.trends for it in question.answers)
        and not question.trend
        and is_sound(tree, lambda sensor: sensor.raw in inputs, range(len(question.answers)))
        and is_whole(tree, account, lambda sensor: sensor.raw in inputs)
    )
