"""What an object model knows besides its trees. A model file stores these structs.

Lengths are in blocks (cell sides), so a model carries over to other block sizes. Velocities are in
pixels a tick. A type is an index into `Schema.types`, and a mask is a set of types.
"""

from typing import Annotated, Literal

import msgspec

from fml.models.core.rule_summary import RuleSummary
from fml.models.objects.compiled.codes import (
    ANYTHING,
    AVATARS,
    EDGE,
    FIRST_SET,
    Anchor,
    Change,
    Frame,
    Stage,
)
from fml.models.objects.masks import mask_of
from fml_engine.contract.observation import ACTIONS
from fml_engine.contract.space import MAX_ACTIONS

WORLD = -1  # the parent of a birth that has no visible one

TypeIndex = Annotated[int, msgspec.Meta(ge=0)]
Mask = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
Real = Annotated[float, msgspec.Meta(ge=-(2**31), le=2**31)]
Speed = Annotated[float, msgspec.Meta(ge=0, le=2**16)]
Role = Literal["scenery", "still", "pushable", "mover", "avatar"]

ARROW_ACTIONS = 0b011110  # UP, LEFT, DOWN and RIGHT, as a mask of actions
NO_SPEED_LIMIT = 2.0**16
SCENERY_CROWD = 12  # a constant type with more objects than this in a level is scenery


class ObjectType(msgspec.Struct):
    """What all objects of a type share.

    Its role is "avatar"; "mover" if it moves by itself; "pushable" if only other things move it;
    "scenery" if it never changes and is common enough to keep out of the state; or else "still".
    """

    name: str
    category: str  # one of the contract's `CATEGORIES`
    role: Role = "still"
    active: bool = False  # something can happen to it while nothing touches it
    responsive: bool = False  # something can happen to it at all
    born: bool = False  # sprites of it appear after the start
    frame: Frame = Frame.ABSOLUTE
    step: Real = 1.0  # its usual move
    size: tuple[Real, Real] = (1.0, 1.0)  # width and height at birth
    oriented: bool = False  # it has a heading
    crowd: Real = 0.0  # the most sprites of it that a level began with
    moves_at_birth: bool = False
    inertial: bool = False  # it moves by a velocity, which effects change
    speed: Speed = 0.0  # at birth
    top_speed: Speed = NO_SPEED_LIMIT
    actions: tuple[str, ...] = ()  # the legal ones of an avatar
    ground: Mask = 0  # what it usually stands on
    solid: Mask = 0  # what it hardly ever came to overlap
    contacts: Mask = 0  # what it has met
    carriers: Mask = 0  # what may push or carry it
    successors: Mask = 0  # what it can turn into
    counted: tuple[Mask, ...] = ()  # each sprite counts its contacts with each of these
    like: TypeIndex | None = None  # if training never saw it: the type whose rules it takes


class Effect(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a label means. `codes.Change` says which fields it has."""

    change: Change = Change.NOTHING
    type: TypeIndex = 0
    x: Real = 0.0
    y: Real = 0.0
    kx: Real = 1.0
    ky: Real = 1.0


NOTHING = Effect()


class BirthRule(msgspec.Struct, frozen=True):
    """Objects of type `parent` can create a `child`, at an `offset` in x and y from an `anchor`."""

    parent: Annotated[int, msgspec.Meta(ge=WORLD)]
    child: TypeIndex
    anchor: Anchor
    offset: tuple[Real, Real] = (0.0, 0.0)


class Target(msgspec.Struct, frozen=True):
    """One thing to predict, with one table and one tree."""

    stage: Stage
    types: tuple[TypeIndex, ...] = ()  # that share it; none for births, resources and the ending
    subject: TypeIndex = 0  # the birth rule, or the resource
    effects: tuple[Effect, ...] = (NOTHING,)  # by label; in the first, nothing happens


class EarlierAction(msgspec.Struct, frozen=True, array_like=True):
    """Whether an action was played some ticks before the coming one."""

    action: str
    ticks: Annotated[int, msgspec.Meta(ge=1)]

    def __str__(self) -> str:
        return f"{self.action} {self.ticks} tick{'s' * (self.ticks != 1)} ago"


class Schema(msgspec.Struct):
    """An object model apart from its trees, of which there is one for each of `targets`.

    `unstaged` is the model as published in 2018, with its inputs, in which moves and fates are all
    predicted from the old state. Two rules are assumed until training shows a case of them:
    `lethal_health` and `needs_avatar`. `summaries` serve only explanations.
    """

    types: list[ObjectType]
    resources: list[str]  # names of resources 1, 2, ...; resource 0 is health
    steady_resources: Mask = 0  # those that seldom change
    type_sets: list[Mask] = []  # that features count, as the filters from `FIRST_SET` on
    births: list[BirthRule] = []  # those of one parent stand together
    lethal_health: bool = False  # the avatar dies when its health reaches 0
    needs_avatar: bool = False  # the game is lost when the avatar dies
    unstaged: bool = False
    targets: list[Target] = []
    summaries: list[RuleSummary] = []  # by target
    custom_sensors: list[str] = []  # kept as resources
    custom_levels: dict[str, list[float]] = {}  # see `custom_amounts`
    actions: tuple[str, ...] = ACTIONS  # places 1 to 4 are up, left, down and right
    first_action: Annotated[int, msgspec.Meta(ge=0, lt=MAX_ACTIONS)] = 0  # see `layout.Model`
    stickiness: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0  # see `layout.Model`
    history: list[EarlierAction] = []  # kept as the last resources, each action's oldest first

    @property
    def shown_resources(self) -> list[str]:
        """Those that observations have."""
        return self.resources[: len(self.resources) - len(self.history)]

    def having(self, *roles: Role) -> tuple[int, ...]:
        """Return the types with one of some roles."""
        return tuple(index for index, info in enumerate(self.types) if info.role in roles)

    def members(self, among: int) -> int:
        """Return the mask of a selector's filter: a type, or a set of types."""
        if among >= FIRST_SET:
            return self.type_sets[among - FIRST_SET]
        if among == AVATARS:
            return mask_of(self.having("avatar"))
        return 2 * EDGE - 1 if among == ANYTHING else 1 << among

    def actor_types(self, target: Target) -> tuple[int, ...]:
        """Return the types at whose sprites a target's features are read."""
        if target.stage == Stage.BIRTH and (parent := self.births[target.subject].parent) != WORLD:
            return (parent,)
        if target.stage == Stage.HEADING:
            sources = (t for t, it in enumerate(self.types) if it.successors >> target.types[0] & 1)
            return tuple(dict.fromkeys((*target.types, *sources)))
        return target.types or self.having("avatar")

    def is_of_the_game(self, target: Target) -> bool:
        """Tell whether a target is about no sprite. Its features are then read at the avatar."""
        if target.stage == Stage.BIRTH:
            return self.births[target.subject].parent == WORLD
        return target.stage == Stage.ENDING
