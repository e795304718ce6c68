"""What an object model knows besides its trees. Lengths are in blocks."""

from typing import Annotated, Literal

import msgspec

from fml.models.core.rule_summary import RuleSummary
from fml.models.objects.compiled.codes import Anchor, Event, Frame, Gait

SENSORS, SENSORS_VERSION = "objects", 3
WORLD = -1  # as a parent

TypeIndex = Annotated[int, msgspec.Meta(ge=0)]
Mask = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
Length = Annotated[float, msgspec.Meta(ge=-(2**31), le=2**31)]
Action = Literal["NIL", "UP", "LEFT", "DOWN", "RIGHT", "USE"]
Role = Literal["scenery", "still", "pushable", "mover", "avatar"]
Stage = Literal["move", "push", "carry", "turn", "birth", "fate", "stock", "ending"]

DIRECTION_BITS = 0b011110  # as a mask of actions


class ObjectType(msgspec.Struct):
    name: str
    category: str
    role: Role = "still"  # scenery never changes, and is common enough to keep out of the state
    active: bool = False  # something can happen to it while nothing touches it
    frame: Frame = Frame.HEADING
    step: Length = 1.0
    size: tuple[Length, Length] = (1.0, 1.0)
    heading: tuple[float, float] = (0.0, 0.0)  # at birth
    inherits_heading: bool = False  # when another type becomes this one
    recoils: bool = False  # then it heads the way that it was hit
    wraps: bool = False  # so it looks across the edge of the board too
    butts: bool = False  # running into something can change either of the two
    actions: tuple[Action, ...] = ()  # of an avatar
    contacts: Mask = 0  # types that it was seen to touch, as an avatar or when pushed


class Move(msgspec.Struct, frozen=True):
    gait: Gait = Gait.STEP
    forward: Length = 0.0  # in steps of the type that moves
    side: Length = 0.0
    target: TypeIndex = 0  # of a jump


class BirthRule(msgspec.Struct, frozen=True):
    parent: Annotated[int, msgspec.Meta(ge=WORLD)]
    child: TypeIndex
    anchor: Anchor
    offset: tuple[Length, Length] = (0.0, 0.0)
    inherits_heading: bool = False


class Target(msgspec.Struct, frozen=True):
    """One table and its tree. Labels are described in `compiled/codes.py`."""

    stage: Stage
    types: tuple[TypeIndex, ...] = ()  # that share it
    subject: TypeIndex = 0  # the birth rule, or the stock


class Reward(msgspec.Struct):
    event: Event
    subject: TypeIndex
    other: TypeIndex
    value: float
    hits: int  # ticks with the event whose score comes out right
    cases: int


class Schema(msgspec.Struct):
    types: list[ObjectType]
    resources: list[str]  # the stocks that follow health
    moves: list[Move] = []  # by label; the first is to stay
    births: list[BirthRule] = []  # those of one parent stand together
    lethal_health: bool = False
    flat: bool = False  # the published inputs, read before anything moves
    questions: list[Target] = []
    rewards: list[Reward] = []
    accounts: list[RuleSummary] = []  # by question; play does not read them
    own: list[str] = []  # those of the resources that are a user's sensors

    def having(self, role: Role) -> tuple[int, ...]:
        return tuple(index for index, kind in enumerate(self.types) if kind.role == role)


def mask_of(types: tuple[int, ...] | list[int]) -> int:
    return sum(1 << index for index in types)
