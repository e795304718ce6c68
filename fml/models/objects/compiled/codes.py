"""Limits, and the numbers that Python and the kernels share. Model files store enum values."""

from enum import IntEnum

MAX_TYPES = 62  # a set of types is one 64-bit mask
EDGE = 1 << MAX_TYPES  # in such a mask: off the board
TYPE_SLOTS = 64
CATEGORY_SLOTS = 8
MAX_SPRITES = 12_000
MAX_CELLS = 2**18
MAX_MOVES = 256
MAX_BIRTH_RULES = 512
MAX_RULES_PER_PARENT = 62
MAX_TARGETS = 1024
MAX_RAW_FEATURES = 160  # of one target
MAX_NODES = 2**19
MAX_LEAF_ENTRIES = 2**21  # of all leaves together
MAX_CANDIDATES = 2 * MAX_SPRITES + 2 * TYPE_SLOTS

AVATAR_CATEGORY, SHOT_CATEGORY = 0, 5  # indices into the contract's `CATEGORIES`
NOBODY = 0  # the sprite slot that ends a list, and that stands in for a missing avatar
HEALTH = 0  # health is resource 0; those that the game names follow
ANY_AVATAR = 63  # as the argument of TOWARD

# Directions, as bits. In the absolute frame they are right, left, down and up.
FORWARD, BACK, SIDE, OTHER_SIDE, NOWHERE = 1, 2, 4, 8, 16
# The labels of a fate. `BECOME + t` turns a sprite into type t.
STAY, VANISH, BECOME = 0, 1, 2
UNKNOWN = -1  # a label in training: the unobserved last move or turn of a removed sprite


class StageCode(IntEnum):
    """`schema.Stage` as numbers, in the same order, with what a label means in each stage."""

    MOVE = 0  # an index into `Model.moves`; 0 is to stay
    PUSH = 1  # likewise, for an avatar with a pushable ahead
    CARRY = 2  # 1 + the type that carries the avatar, or 0
    TURN = 3  # a `Turn`
    BIRTH = 4  # 1 if the birth rule fires, else 0
    FATE = 5  # `STAY`, `VANISH` or `BECOME + type`
    RESOURCE = 6  # the change of the amount
    ENDING = 7  # the header's code of the outcome


class Frame(IntEnum):
    """A type's frame of reference: which direction is forward, for its features and its moves.

    Relative frames let one rule cover all four directions.
    """

    ABSOLUTE = 0  # right
    HEADING = 1  # the main axis of its heading; right if it has none
    ACTION = 2  # the direction pressed; as `HEADING` if none is


class MoveKind(IntEnum):
    """How a move finds its destination."""

    STEP = 0  # by multiples of the type's step
    WRAP = 1  # to the edge behind
    JUMP = 2  # onto a sprite of some type


class Turn(IntEnum):
    """How a sprite's heading changes."""

    KEEP = 0
    TO_FORWARD = 1  # of its frame
    TO_MOVE = 2  # the direction in which it has just moved
    REVERSE = 3
    UP = 4  # this one and the next three are in the order of the actions
    LEFT = 5
    DOWN = 6
    RIGHT = 7


class Anchor(IntEnum):
    """Where a child appears."""

    NEW = 0  # at an offset from where its parent is after moving
    OLD = 1  # where its parent was
    AHEAD = 2  # one block along its parent's heading
    PLACE = 3  # no parent: where the last of its type appeared, or else at a fixed place


class RawFeature(IntEnum):
    """The integers that can be read about a sprite in mid-step; `raw_features.read` computes them.

    Some take an argument. The code `feature | argument << 8` holds both, and is called `raw`
    throughout. "Types", "directions" and "actions" are bit masks.
    """

    LEAF = 0  # none: marks a leaf
    TYPE = 1  # its type, as a mask
    ACTION = 2  # the action, as a mask
    HEADING = 3  # directions of its heading, in the absolute frame
    FACING = 4  # directions of its heading, in its type's frame
    MOVED = 5  # directions of this tick's move
    LAST_MOVE = 6  # directions of its latest move
    IDLE = 7  # ticks since that move
    RUN = 8  # moves in a row that went in that direction
    AGE = 9  # ticks since its birth or change of type
    TICK = 10  # ticks since the episode began
    HERE = 11  # types under the sprite
    NEIGHBOURS = 12  # types one step away; the argument is a direction, or NOWHERE for all
    BEYOND = 13  # types two steps forward
    BEYOND_ROW = 14  # types past the row of pushables in front
    TOWARD = 15  # directions to the nearest sprites of the type in the argument
    TOUCHING = 16  # types overlapped after the moves
    BUMPED = 17  # types that the avatar failed to enter; for others, what aims at them
    REACHED = 18  # types touched by the avatar or by what it pushed
    AVATAR_TYPE = 19  # as a mask
    RESOURCE = 20  # amount of the resource in the argument
    PRESENT = 21  # types on the board
    GONE = 22  # types that lost a sprite in this tick
    BORN = 23  # types that gained one
    EMPTIED = 24  # types that lost their last sprite in this tick
    EMPTIED_CATEGORY = 25  # likewise, as a mask of categories
    APPEARED = 26  # types that got their first
    BORN_SO_FAR = 27  # births in the episode of the type in the argument
    COUNT = 28  # sprites of the type in the argument
    POSITION = 29  # by the argument: x, y, column, row
    OFFSET = 30  # pixels to the avatar, along x or y
    STRUCK = 31  # types of shots and of pushed things, and those that they touch
    BLOCKED = 32  # types ahead of something that goes along its heading, if it did not move

    def of(self, argument: int) -> int:
        """Return the code of this raw feature with an argument."""
        return self | argument << 8


def base_of(raw: int) -> int:
    """Return the `RawFeature` of a code."""
    return raw & 255


def argument_of(raw: int) -> int:
    return raw >> 8


class Event(IntEnum):
    """What can change the score. Each has a subject type (0 if unused) and a mask of others."""

    TICK = 0
    VANISHED = 1  # the subject did
    BECAME = 2  # the subject turned into the other
    BORN = 3  # the subject was
    AVATAR_GONE_TOUCHING = 4  # the avatar died while it touched the others
    GONE_TOUCHING = 5  # the subject vanished or changed type while it touched the others
    AVATAR_TOUCHING = 6
    PUSHED_TOUCHING = 7  # the subject was pushed onto the others
    AVATAR_BUMPED = 8  # the avatar failed to enter the others
    RESOURCE_ROSE = 9  # here and below, the others are resources
    RESOURCE_FELL = 10
