"""What an object model knows besides its trees. A model file stores these structs.

Lengths are in blocks (cell sides), so a model carries over to other block sizes. A type is an
index into `Schema.types`. Fields with a `name` keep an older key in the file.
"""

from typing import Annotated, Literal

import msgspec

from fml.models.core.rule_summary import RuleSummary
from fml.models.objects.compiled.codes import Anchor, Event, Frame, MoveKind

WORLD = -1  # the parent of a birth that has no visible one

TypeIndex = Annotated[int, msgspec.Meta(ge=0)]
Mask = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
Length = Annotated[float, msgspec.Meta(ge=-(2**31), le=2**31)]
Action = Literal["NIL", "UP", "LEFT", "DOWN", "RIGHT", "USE"]
Role = Literal["scenery", "still", "pushable", "mover", "avatar"]
Stage = Literal["move", "push", "carry", "turn", "birth", "fate", "stock", "ending"]
"""In the order of a step. "stock" is the change of a resource or of health."""

ARROW_ACTIONS = 0b011110  # UP, LEFT, DOWN and RIGHT, as a mask of actions


class ObjectType(msgspec.Struct):
    """What all objects of a type share.

    Its role is "avatar"; "pushable" if only the avatar moves it; "mover" if it moves by itself;
    "scenery" if it never changes and is common enough to keep out of the state; or else "still".
    It has bump effects if running into something can change either of the two.
    """

    name: str
    category: str  # one of the contract's `CATEGORIES`
    role: Role = "still"
    active: bool = False  # something can happen to it while nothing touches it
    frame: Frame = Frame.HEADING
    step: Length = 1.0  # its usual move
    size: tuple[Length, Length] = (1.0, 1.0)  # width and height at birth
    heading: tuple[float, float] = (0.0, 0.0)  # at birth
    inherits_heading: bool = False  # an object that turns into this type keeps its heading
    recoils: bool = False  # or heads in the direction in which it was hit
    wraps: bool = False  # so it looks across the edge of the board too
    has_bump_effects: bool = msgspec.field(default=False, name="butts")
    actions: tuple[Action, ...] = ()  # the legal ones of an avatar
    contacts: Mask = 0  # types that it was seen to touch, as an avatar or when pushed


class Move(msgspec.Struct, frozen=True):
    """What a move's label means, in the frame of the type that moves."""

    kind: MoveKind = msgspec.field(default=MoveKind.STEP, name="gait")
    forward: Length = 0.0  # in steps of the type that moves
    side: Length = 0.0
    onto: TypeIndex = msgspec.field(default=0, name="target")  # what a jump lands on


class BirthRule(msgspec.Struct, frozen=True):
    """Objects of type `parent` can create a `child`, at an `offset` in x and y from an `anchor`."""

    parent: Annotated[int, msgspec.Meta(ge=WORLD)]
    child: TypeIndex
    anchor: Anchor
    offset: tuple[Length, Length] = (0.0, 0.0)
    inherits_heading: bool = False


class Target(msgspec.Struct, frozen=True):
    """One thing to predict, with one table and one tree. `codes.StageCode` gives its labels."""

    stage: Stage
    types: tuple[TypeIndex, ...] = ()  # that share it; none for births, resources and the ending
    subject: TypeIndex = 0  # the birth rule, or the resource


class Reward(msgspec.Struct):
    """The points that an event gives. `codes.Event` says what its subject and other are."""

    event: Event
    subject: TypeIndex
    other: TypeIndex
    value: float  # points
    hits: int  # ticks with the event whose score comes out right
    cases: int  # ticks with the event


class Schema(msgspec.Struct):
    """An object model apart from its trees, of which there is one for each of `targets`.

    `unstaged` is the model as published in 2018, with its inputs, in which moves and fates are all
    predicted from the old state. `summaries` serve only explanations.
    """

    types: list[ObjectType]
    resources: list[str]  # names of resources 1, 2, ...; resource 0 is health
    moves: list[Move] = []  # by label; the first is to stay
    births: list[BirthRule] = []  # those of one parent stand together
    lethal_health: bool = False  # the avatar dies when its health reaches 0
    unstaged: bool = msgspec.field(default=False, name="flat")
    targets: list[Target] = msgspec.field(default=[], name="questions")
    rewards: list[Reward] = []
    summaries: list[RuleSummary] = msgspec.field(default=[], name="accounts")  # by target
    custom_sensors: list[str] = msgspec.field(default=[], name="own")  # kept as resources

    def having(self, role: Role) -> tuple[int, ...]:
        """Return the types with a role."""
        return tuple(index for index, info in enumerate(self.types) if info.role == role)

    def role_of(self, target: Target) -> Role | None:
        """Return the role of the types that share a target, if it has any."""
        return self.types[target.types[0]].role if target.types else None

    def actor_types(self, target: Target) -> tuple[int, ...]:
        """Return the types at whose sprites a target's features are read."""
        if target.stage == "birth" and (parent := self.births[target.subject].parent) != WORLD:
            return (parent,)
        return target.types or self.having("avatar")
