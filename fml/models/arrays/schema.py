"""All that a fitted model of values or of a grid is, besides its trees."""

from typing import Annotated

import msgspec

from fml.models.arrays.compiled.layout import HINGE, MAX_FACTORS, PLAIN, SLOTS
from fml.models.core.rule_summary import RuleSummary
from fml.models.core.table import Amount, Count, Int32
from fml_engine.contract.space import MAX_MAGNITUDE, Space

SENSORS, SENSORS_VERSION = "readings", 2
ENDING, REWARD = -1, -2
LEGALITY = -3  # the target of the first action's; those of the others count down from it


class Input(msgspec.Struct, frozen=True, array_like=True):
    slot: Annotated[int, msgspec.Meta(ge=0, lt=SLOTS)]
    test: Annotated[int, msgspec.Meta(ge=0, le=HINGE)] = PLAIN
    value: float = 0.0
    centre: float = 0.0
    low: float = 0.0
    high: float = 1.0


class Answer(msgspec.Struct, frozen=True, array_like=True):
    """What a label means: the new value is `amount`, plus the old one and the trend if it says."""

    amount: float = 0.0
    keeps: bool = False
    trends: bool = False


STAYS = Answer(keeps=True)
LEGAL, ILLEGAL = STAYS, Answer(1.0)


class Term(msgspec.Struct, array_like=True):
    weight: float
    factors: Annotated[list[Count], msgspec.Meta(max_length=MAX_FACTORS)]  # inputs


class Target(msgspec.Struct):
    """A tree's sensors are places in `inputs`, and its labels are places in `answers`."""

    target: Int32  # a sensor, a symbol, `ENDING`, `REWARD`, or an action's legality
    inputs: list[Input]
    answers: list[Answer]
    trend: list[Term] = []
    scatter: Amount = 0.0  # the mean size of the trend's errors


class Schema(msgspec.Struct):
    space: Space
    symbols: list[Int32] = []  # of a grid, rising
    whole: list[bool] = []  # for each sensor: it only ever was a whole number
    wraps: bool = False
    categories: dict[str, str] | None = None  # of the types, if the cells stand for objects
    own: list[str] = []  # the user's sensors
    questions: list[Target] = []
    accounts: list[RuleSummary] = []
    rewards: tuple[float, float] = -MAX_MAGNITUDE, MAX_MAGNITUDE  # the least and the most
    barred: list[Count] = []  # actions that were illegal somewhere, and never played there
    anchors: list[Count] = []  # places in `symbols`; a board has one, round which legality is read
    columns: Count = 0  # of the board, if legality may read its cells

    @property
    def has_masks(self) -> bool:
        return any(it.target <= LEGALITY for it in self.questions)

    @property
    def width(self) -> int:
        return len(self.space.sensors or self.symbols)
