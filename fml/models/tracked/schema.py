"""How the grids of one world are read as objects. A model file stores these structs."""

from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec

from fml.models.core.table import Int32
from fml.models.objects import schema as objects
from fml_engine.contract.observation import Outcome
from fml_engine.contract.space import Space

Int64 = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
_MOST = 2**30  # of a resource
Direction = tuple[
    Annotated[int, msgspec.Meta(ge=-1, le=1)], Annotated[int, msgspec.Meta(ge=-1, le=1)]
]
DIRECTIONS: tuple[Direction, ...] = (0, -1), (-1, 0), (0, 1), (1, 0)
"""Those of the places 1 to 4 among the actions of a model of objects."""


class Layer(msgspec.Struct):
    """One way for a thing to look. It is in each cell whose number has `value` under `mask`."""

    name: str
    mask: Int64  # the bits of some channels; -1 for a symbol
    value: Int64
    type: Annotated[int, msgspec.Meta(ge=0)] = 0
    heading: Direction = (0, 0)  # that it shows, if its type has several layers
    hides: list[int] = []  # the layers that are still there when it has moved on
    is_marker: bool = False  # it lies behind a host, and is no object
    markers: list[int] = []  # the layers that can lie behind it
    ways: list[Direction] = []  # from those to it


class TrackedType(msgspec.Struct):
    """Its `heading` is by its "layer", its "marker", its last "move" or the last "action"."""

    name: str
    category: str = "static"
    moves: bool = False
    wraps: bool = False  # its count hardly changes, so one that leaves at an edge comes back
    heading: str = ""
    way: Direction = (0, 0)  # in which it nearly always goes, if there is one
    bounces: bool = False  # it goes slantwise, so an axis along which it did not move is reversed
    marked: tuple[int, int] | None = None  # it is this type when that has this layer as its marker
    places: list[tuple[int, int]] = []  # the rows and columns at which it is, unseen

    def heading_after(self, heading: Direction, way: Direction) -> Direction:
        """Return the heading after a move in some direction."""
        return (way[0] or -heading[0], way[1] or -heading[1]) if self.bounces else way


class Scale(msgspec.Struct):
    """How a value is counted, since an avatar holds only whole amounts, and none below 0."""

    unit: Annotated[float, msgspec.Meta(gt=0)] = 1
    zero: Int32 = 0  # the amount that stands for a value of 0


class Tracking(msgspec.Struct):
    """`actions` has the space's actions in the order of a model of objects, and "" for none."""

    space: Space
    layers: list[Layer]
    types: list[TrackedType]
    background: Int32 = 0  # the number of a cell without any layer
    actions: tuple[str, ...] = ()
    stickiness: float = 0.0  # the probability that the last action is played again
    obeys_at_once: bool = False  # the avatar hardly ever waits, so not moving shows a stuck action
    paying_endings_win: bool = False  # of those without an outcome; the rest count as losses
    endings_win: bool = False  # all of them do, as each step costs
    shown_outcomes: tuple[Outcome, Outcome] = None, None  # for a win and for a loss
    block: Annotated[int, msgspec.Meta(ge=1, le=64)] = 10  # pixels a cell
    scales: dict[str, Scale] = {}  # of the resources that are not whole, or go below 0

    @property
    def labels(self) -> tuple[str, ...]:
        """The names of `actions` in rules."""
        meanings = self.space.meanings
        if len({meanings.get(it, it) for it in self.space.actions}) < len(self.space.actions):
            meanings = {}
        return tuple(meanings.get(it, it) or f"(none {at})" for at, it in enumerate(self.actions))

    def outcome_of(self, outcome: Outcome, reward: float) -> Literal["win", "loss"]:
        """Return what an ending counts as, given the world's outcome and its last reward."""
        is_sought = self.endings_win or (self.paying_endings_win and reward > 0)
        return outcome or ("win" if is_sought else "loss")

    def counted(self, values: Mapping[str, float]) -> dict[str, int]:
        """Return the values beside a grid as whole amounts."""
        scales = {it: self.scales.get(it, Scale()) for it in (*values, *self.scales)}
        amounts = {
            name: round(values.get(name, 0) / it.unit) + it.zero for name, it in scales.items()
        }
        return {name: max(-_MOST, min(it, _MOST)) for name, it in amounts.items() if it}

    def values(self, amounts: Mapping[str, float]) -> dict[str, float]:
        """Undo `counted`."""
        scales = {it: self.scales.get(it, Scale()) for it in (*amounts, *self.scales)}
        values = {name: (amounts.get(name, 0) - it.zero) * it.unit for name, it in scales.items()}
        return {name: it for name, it in values.items() if it}

    def direction_of(self, action: int) -> Direction:
        return DIRECTIONS[action - 1] if 1 <= action <= len(DIRECTIONS) else (0, 0)


class Schema(msgspec.Struct):
    tracking: Tracking
    objects: objects.Schema
