"""All that a fitted model of values or of a grid is, besides its trees.

A target's variable is the place of a sensor or of a symbol, or one of the negative codes.
"""

import msgspec

from fml.models.arrays.compiled.layout import BLOCKS, LOST, THE_ACTION
from fml.models.core.rule_summary import RuleSummary
from fml.models.core.table import Count, Int32
from fml.models.factored.schema import STAYS, Effect, Target
from fml_engine.contract.space import MAX_MAGNITUDE, Space

REWARD = -2  # after `ENDING`
LEGALITY = -3  # of the first action; those of the others count down from it
LEGAL, ILLEGAL = STAYS, Effect(1.0)


class Earlier(msgspec.Struct, frozen=True, array_like=True):
    """The value of a sensor, or `THE_ACTION`, some steps ago."""

    source: Int32
    steps: Count


class Schema(msgspec.Struct):
    space: Space
    symbols: list[Int32] = []  # of a grid, rising
    whole: list[bool] = []  # for each sensor: it only ever was a whole number
    wraps: bool = False  # the grid is a torus
    categories: dict[str, str] | None = None  # of the types, if the cells stand for objects
    custom_sensors: list[str] = msgspec.field(default=[], name="own")
    targets: list[Target] = msgspec.field(default=[], name="questions")
    summaries: list[RuleSummary] = msgspec.field(default=[], name="accounts")  # for each target
    rewards: tuple[float, float] = -MAX_MAGNITUDE, MAX_MAGNITUDE  # the least and the most
    barred: list[Count] = []  # actions that were illegal somewhere, and never played there
    anchors: list[Count] = []  # places in `symbols`; a board has one, round which legality is read
    columns: Count = 0  # of the board, if legality may read its cells
    history: list[Earlier] = []  # what it remembers; of one source, from 1 step ago on

    @property
    def has_masks(self) -> bool:
        """Whether it predicts which actions are legal."""
        return any(it.variable <= LEGALITY for it in self.targets)

    def earlier_at(self, slot: int) -> Earlier | None:
        """Return what a slot remembers, if it is one of those that do."""
        place = slot - BLOCKS - (LOST + 1) * self.width - len(self.custom_sensors)
        return self.history[place] if 0 <= place < len(self.history) else None

    def names_of(self, earlier: Earlier) -> tuple[str, ...]:
        """Return the actions or the texts that a remembered value stands for; none for a number."""
        is_action = earlier.source == THE_ACTION
        return self.space.actions if is_action else self.space.sensors[earlier.source].labels

    @property
    def width(self) -> int:
        """The number of sensors, or of symbols."""
        return len(self.space.sensors or self.symbols)
