"""Limits, and the numbers that Python and the kernels share. Model files store enum values."""

from enum import IntEnum

MAX_TYPES = 62  # a set of types is one 64-bit mask
EDGE = 1 << MAX_TYPES  # in such a mask: off the board
TYPE_SLOTS = 64
CATEGORY_SLOTS = 8
MAX_SPRITES = 12_000
MAX_CELLS = 2**18
MAX_EFFECTS = 64  # of one target
MAX_BIRTH_RULES = 512
MAX_TARGETS = 1024
MAX_RAW_FEATURES = 1024  # of one target
MAX_NODES = 2**19
MAX_LEAF_ENTRIES = 2**21  # of all leaves together
MAX_CANDIDATES = 2 * MAX_SPRITES + 2 * TYPE_SLOTS
COUNTERS = 3  # of a sprite's contacts

AVATAR_CATEGORY, SHOT_CATEGORY = 0, 5  # indices into the contract's `CATEGORIES`
NOBODY = 0  # the sprite slot that ends a list, and that stands in for a missing avatar
HEALTH = 0  # health is resource 0; those that the game names follow
# A selector's filter is a type, or one of these sets of types. `Schema.type_sets` follow them.
ANYTHING, AVATARS, FIRST_SET, SET_SLOTS = 63, 64, 65, 127
OLDEST = 15  # the last bit of `Attribute.AGES`, which stands for all higher ages too
NEVER = 2**20  # the time since no event, and any number that is read at no sprite

# Directions, as bits. In the absolute frame they are right, left, down and up.
FORWARD, BACK, SIDE, OTHER_SIDE, NOWHERE = 1, 2, 4, 8, 16


class Seeking(IntEnum):
    """How much counts as novel. Each level adds to those before it: see `curiosity`."""

    NOTHING = 0
    UNTRIED = 1
    UNTRIED_HERE = 2
    FATAL = 3


class Stage(IntEnum):
    """What a target predicts, in the order of a step. The avatar's fate follows the resources."""

    MOVE = 0  # the move that a sprite attempts
    EDGE = 1  # whether a sprite that is off the board comes back in at the other side
    CARRY = 2  # whether a thing that has moved onto it pushes or carries it along
    COLLISION = 3  # what its contacts make of its place: it may be stopped, or jump
    TURN = 4  # its new heading; with inertia, what forces make of its velocity
    IMPACT = 5  # with inertia, what its contacts then make of that: it may halt, or bounce
    BIRTH = 6  # whether a birth rule fires
    HEADING = 7  # the heading of a sprite that is new, or of a new type
    FATE = 8  # whether it vanishes or changes type
    RESOURCE = 9
    SCORE = 10  # the points that a sprite gives in this tick
    ENDING = 11


class Frame(IntEnum):
    """A type's frame of reference: which direction is forward, for its features and its moves.

    Relative frames let one rule cover all four directions. What is pushed faces the way it goes.
    """

    ABSOLUTE = 0  # right
    HEADING = 1  # the main axis of its heading; right if it has none
    ACTION = 2  # the direction pressed; as `HEADING` if none is


class Change(IntEnum):
    """What an `Effect` does. The comments name the effect's fields; x and y are in the frame."""

    NOTHING = 0
    STEP = 1  # move by x and y steps
    ALONG = 2  # move x steps along its heading
    COAST = 3  # move by its velocity
    REPEAT = 4  # a step in the direction of its last move
    RANDOM = 5  # a step in any direction
    TOWARD = 6  # a step that brings it closer to the nearest `type`
    AWAY = 7  # one that does not
    PATH = 8  # the first step of a shortest path to the nearest `type`
    FOLLOW = 9  # add the move of what has hit it
    STOP = 10  # go back to where it began the tick, and then x and y steps
    APPROACH = 11  # go back only until it is clear of the obstacle
    SNAP = 12  # take the place of the `type` that it touches
    JUMP = 13  # take the place of any `type`
    WRAP = 14  # go to the edge behind
    FACE = 15  # head along x and y, which are absolute
    FACE_FORWARD = 16
    FACE_MOVE = 17  # head the way that it tried to move
    FACE_IMPACT = 18  # head the way that what hit it moved
    COPY_HEADING = 19  # of what it touches
    MIRROR = 20  # multiply the heading by kx and ky
    ROTATE = 21  # by x radians
    ACCELERATE = 22  # multiply the velocity by kx and ky, and add x and y pixels a tick
    DEFLECT = 23  # bounce off a thing at an angle that grows to x radians at its ends
    BEAR = 24
    VANISH = 25
    BECOME = 26  # a `type`
    ADD = 27  # x, to a resource or the score
    SET = 28  # a resource to x
    WIN = 29
    LOSE = 30


class Anchor(IntEnum):
    """Where a child appears."""

    NEW = 0  # at an offset from where its parent is after moving
    OLD = 1  # where its parent was
    AHEAD = 2  # one block along its parent's heading
    PLACE = 3  # no parent: where the last of its type appeared, or else at a fixed place


class Selector(IntEnum):
    """Whom a feature is about, as seen from the sprite whose effect is predicted."""

    SELF = 0
    GAME = 1  # no sprite
    AVATAR = 2
    HITTER = 3  # what last moved onto it in this tick
    PARENT = 4
    HERE = 5  # all that it overlaps now
    OFFSET = 6  # all that it would overlap one step away, in a direction
    BEYOND = 7  # two steps away
    ADJACENT = 8  # one step away, in any direction
    LINE = 9  # the first things in a direction, other than the ground
    NEAREST = 10  # by Manhattan distance
    ALL = 11


class Attribute(IntEnum):
    """What a feature reads. Those before `AGE` are bit masks, and the others numbers.

    Over several sprites, masks are joined and the least number is taken. Directions are in the
    frame of the sprite whose effect is predicted.
    """

    LEAF = 0  # none: marks a leaf
    # Types
    TYPE = 1
    MET = 2  # what it overlapped at any time in this tick, also by a move that was then stopped
    TOUCHING = 3  # what it overlaps after all moves
    STOPPED_BY = 4  # what it overlapped before it was stopped
    FATE = 5  # what it has become in this tick; `EDGE` if it has vanished
    PRESENT = 6  # of the game, as are the next six: what is on the board
    GONE = 7  # what has lost a sprite in this tick
    BORN = 8  # what has gained one
    EMPTIED = 9  # what has lost its last
    APPEARED = 10  # what has got its first
    STOPPED = 11  # what has been stopped so far
    EMPTIED_SETS = 12  # a mask of the sets from `AVATARS` on
    ACTION = 13  # a mask of actions; of the game
    AGES = 14  # bit a stands for age a
    # Directions
    HEADING = 15
    COMPASS = 16  # its heading in the absolute frame
    MOVE = 17  # that it has attempted in this tick
    BLOCKED = 18  # in which an obstacle is within that move, or within a pixel
    DIRECTION = 19  # in which it lies
    PATH = 20  # in which the shortest paths to it begin
    # A sprite's history, from here to the last of its counters
    LAST_MOVE = 21  # the directions of its latest attempt to move
    AGE = 22  # ticks since its birth or change of type
    IDLE = 23  # ticks since its latest attempt to move
    RUN = 24  # attempts in a row in that direction
    SINCE_CONTACT = 25  # ticks since one of its counters rose; 0 in the same tick
    CHILDREN = 26
    CONTACTS_0 = 27  # ticks in which it has met a type: the first of `ObjectType.counted`
    CONTACTS_1 = 28
    CONTACTS_2 = 29
    # Tenths of a pixel a tick
    SPEED = 30
    VELOCITY_X = 31
    VELOCITY_Y = 32
    # Pixels, cells, and tenths of a cell
    X = 33
    Y = 34
    COLUMN = 35
    ROW = 36
    OFFSET_X = 37
    OFFSET_Y = 38
    DISTANCE = 39
    COUNT = 40  # of the sprites that are selected
    # Of the game. The filter is a resource, or a type.
    TICK = 41
    RESOURCE = 42
    RESOURCE_CHANGE = 43  # in this tick
    BORN_SO_FAR = 44
    SINCE_BORN = 45  # ticks since the type gained a sprite; 0 in the same tick
    SINCE_GONE = 46  # since it lost one
    SINCE_MET = 47  # since the avatar met it


ATTRIBUTE_SLOTS = 48
SELECTOR_SHIFT, DIRECTION_SHIFT, FILTER_SHIFT = 6, 10, 15
"""A raw feature is one integer, `raw`: an attribute, a selector, its direction and its filter."""
