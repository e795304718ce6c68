"""All that a fitted model of a GDL game is, besides its trees."""

from typing import Annotated

import msgspec

from fml.models.core.rule_summary import RuleSummary
from fml.models.core.table import Count
from fml.models.factored.schema import ENDING, Target
from fml_engine.contract.compiled.multiplayer import MAX_MOVES

MAX_FEATURES = MAX_MOVES  # fluents and moves


class Pattern(msgspec.Struct, array_like=True):
    """A conjunction of fluents, each true or false, that was only seen at the end."""

    conditions: Annotated[list[tuple[Count, bool]], msgspec.Meta(min_length=1)]  # on fluents
    cases: Count  # the endings that showed it


class Schema(msgspec.Struct):
    """The features are the fluents, followed by the moves or, for the end, the `patterns`.

    A target's variable is a fluent, a move (is it legal?), `ENDING`, or a role's `goal_variable`.
    """

    roles: list[str]
    fluents: list[str]
    moves: list[list[str]]  # for each role
    longest: Annotated[int, msgspec.Meta(ge=1, le=10**6)]  # episode of training, in steps
    patterns: list[list[Pattern]] = []  # in families, each of which is one feature
    targets: list[Target] = msgspec.field(default=[], name="questions")
    summaries: list[RuleSummary] = msgspec.field(default=[], name="accounts")  # for each target

    @property
    def player_moves(self) -> list[tuple[int, str]]:
        """All moves with their players, in the order of their numbers."""
        return [(player, move) for player, moves in enumerate(self.moves) for move in moves]

    @property
    def width(self) -> int:
        """The number of fluents and moves."""
        return len(self.fluents) + sum(map(len, self.moves))

    @property
    def variables(self) -> list[int]:
        """Those of the targets, in order."""
        return [*range(self.width), ENDING, *map(goal_variable, range(len(self.roles)))]


def goal_variable(player: int) -> int:
    return ENDING - 1 - player
