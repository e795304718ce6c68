"""All that a fitted model of a GDL game is, besides its trees."""

from typing import Annotated

import msgspec

from fml.models.arrays.schema import ENDING, Target
from fml.models.core.rule_summary import RuleSummary
from fml.models.core.table import Count
from fml_engine.contract.compiled.multiplayer import MAX_MOVES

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
