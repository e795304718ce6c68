"""Limits, and the numbers by which Python and the kernels name things."""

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
MAX_QUESTIONS = 1024
MAX_PROBES = 160  # of one question
MAX_NODES = 2**19
MAX_OPTIONS = 2**21
MAX_CANDIDATES = 2 * MAX_SPRITES + 2 * TYPE_SLOTS

AVATAR_CATEGORY, SHOT_CATEGORY = 0, 5
NOBODY = 0  # the sprite slot that ends a list, and that stands in for a missing avatar
HEALTH = 0  # the first stock; resources follow
ANY_AVATAR = 63  # as the argument of TOWARD

# Ways, as bits. In the absolute frame they are right, left, down and up.
FORWARD, BACK, SIDE, OTHER_SIDE, NOWHERE = 1, 2, 4, 8, 16
# Fates. `BECOME + t` turns a sprite into type t.
STAY, VANISH, BECOME = 0, 1, 2
UNKNOWN = -1  # in a lesson: the last move or turn of a sprite that was removed


class Topic(IntEnum):
    """What a question is about: its stage, as a number."""

    MOVE = 0
    PUSH = 1
    CARRY = 2
    TURN = 3
    BIRTH = 4
    FATE = 5
    STOCK = 6
    ENDING = 7


class Frame(IntEnum):
    """Which way is forward. Each falls back on the one before it."""

    ABSOLUTE = 0
    HEADING = 1
    ACTION = 2


class Gait(IntEnum):
    STEP = 0  # by multiples of the type's step
    WRAP = 1  # to the edge behind
    JUMP = 2  # onto a sprite of some type


class Turn(IntEnum):
    KEEP = 0
    TO_FORWARD = 1
    TO_MOVE = 2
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
    """What can be read about a sprite in mid-step. Some take an argument: `probe | arg << 8`."""

    LEAF = 0  # none: marks a leaf
    TYPE = 1  # type mask
    ACTION = 2  # action mask
    HEADING = 3  # absolute ways
    FACING = 4  # ways of the heading
    MOVED = 5  # ways of this tick's move
    LAST_MOVE = 6  # ways of the latest move
    IDLE = 7  # ticks since that move
    RUN = 8  # moves in a row that went that way
    AGE = 9
    TICK = 10
    HERE = 11  # types under the sprite
    NEIGHBOURS = 12  # types one step away; the argument is the way, or NOWHERE for all four
    BEYOND = 13  # types two steps forward
    BEYOND_ROW = 14  # types past the row of pushables in front
    TOWARD = 15  # ways to the nearest sprites of the type in the argument
    TOUCHING = 16  # types overlapped after the moves
    BUMPED = 17  # types that the avatar failed to enter; for others, what aims at them
    REACHED = 18  # types touched by the avatar or by what it pushed
    AVATAR_TYPE = 19
    STOCK = 20  # amount of the stock in the argument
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


class Event(IntEnum):
    """What can change the score. Each has a subject type (0 if unused) and a mask of others."""

    TICK = 0
    VANISHED = 1
    BECAME = 2
    BORN = 3
    AVATAR_GONE_TOUCHING = 4
    GONE_TOUCHING = 5
    AVATAR_TOUCHING = 6
    PUSHED_TOUCHING = 7
    AVATAR_BUMPED = 8
    STOCK_ROSE = 9  # the others are stocks
    STOCK_FELL = 10
