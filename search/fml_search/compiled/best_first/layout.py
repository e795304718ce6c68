"""What a graph search keeps from move to move."""

from typing import Annotated, Any, NamedTuple

from numpy.typing import NDArray

from fml_engine.contract.compiled.facts import MAX_PLACED, SpriteCell
from fml_engine.contract.compiled.jit import Bytes, dtype_of, f32, f64, flag, i16, i32, i64, kernel

Array = NDArray[Any]

ROOT = 0
MAX_DEPTH = 2_000  # in ticks
MAX_CELLS = 1 << 15
MAX_WALKERS = 4_096
MAX_SETTLING = 32  # ticks that a world is given to come to rest
QUIET_TICKS = 2  # without a change, for a world to count as at rest: a sprite may pause for one
MAX_CHANGES = 4
QUEUES = 3
NODE_BITS = 26
ACTION_BITS = 8

# The rows of `Graph.states`.
AT_ROOT, AT_NODE, WORK, SCOUT = range(4)

# What the search does next.
REHEARSE, SAMPLE, SETTLE, PICK, REPLAY, SURVEY, WAIT, RETRACE, EXPAND, WON, EXHAUSTED = range(11)


class Node:
    """A position, reached from its parent by a route: a walk, then a step that changes more."""

    key: i64
    shelved: i64  # where its state was put, or `NONE`
    value: f32  # discounted score since the root
    parent: i32
    route: i32  # where it starts in `Graph.steps`
    bucket: i32  # the first node of the index's bucket that has this node's number
    chain: i32  # the next node in its own bucket
    depth: i16  # in ticks
    gains: i16  # rises of the score since the root, less its falls
    expanded: flag


class Walker:
    """A place to which the avatar can walk from the node being expanded."""

    shelved: i64
    hash: i64
    spot: i64
    parent: i32
    action: i32
    depth: i32  # in ticks from the node
    next_in_cell: i32


class Sight:
    """A position's facts, boiled down."""

    layout: i64  # all that is visible, but for where the avatar is
    means: i64  # the avatar's type and resources
    scenery: i64
    spot: i64  # where the avatar is; `NONE` without one
    heading: i64
    score: f64


class Shelf:
    """A ring of stored states within `Graph.stored`."""

    start: i64
    room: i64
    written: i64  # bytes ever, so that a place tells whether it has been written over


class Board:
    """The sprites of the node being expanded, and how the last step changed them."""

    columns: i32
    rows: i32
    scenery: i64  # the key of what `ground` shows
    added_count: i32
    removed_count: i32
    added: Annotated[list[int], "i8", MAX_CHANGES]  # atoms
    removed: Annotated[list[int], "i8", MAX_CHANGES]
    sprite_count: i32
    sprites: Annotated[
        list[SpriteCell], SpriteCell, MAX_PLACED
    ]  # without the scenery and the avatar
    ground: Annotated[list[int], "i8", MAX_CELLS]  # masks of types
    before: Annotated[list[int], "i8", MAX_CELLS]
    after: Annotated[list[int], "i8", MAX_CELLS]


class Expansion:
    node: i32
    calm: flag  # nothing happens there unless the avatar acts, so walks need no nodes
    coasting: flag  # if something does, the only child is the position in which it ends
    quiet: i32  # ticks waited since the last change
    walker: i32  # the one whose actions are being tried
    tried: i32  # of its actions
    held: i32  # the walker whose state is in the `WORK` row, or `NONE`
    walker_count: i32
    sight: Annotated[Sight, Sight]
    walkers: Annotated[list[Walker], Walker, MAX_WALKERS]
    first_in_cell: Annotated[list[int], "i4", MAX_CELLS]  # may be left over from another node


class Plan:
    """Steps `at` to `end` will be played. Those from there to `hope` are the best known sequel."""

    at: i32
    end: i32
    hope: i32
    rehearsed: i32  # the step that the `AT_ROOT` row has reached
    steps: Annotated[list[int], "i4", 2 * MAX_DEPTH]


class Scout:
    """What waiting at the root leads to."""

    hash: i64
    quiet: i32  # ticks waited since the last change
    settling: i32  # ticks until nothing changes any more, or `NONE`
    running: flag
    limit: i64  # the tick at which the quiet ends
    first_bytes: i64  # of the episode's first root
    most_bytes: i64  # of a state worth searching: sprites that pile up make every step slow
    steps: Annotated[list[int], "i4", MAX_SETTLING]


class Move:
    """The last one played."""

    tick: i64  # of the state that follows it
    source: i64  # hash of the state before it
    step: i32
    predicted: flag  # the step's hash is known
    node_count: i32  # of the graph that it was chosen from
    from_root: flag  # it was played at that graph's root


class Mind:
    phase: i32
    progress: i32  # within the phase
    waiting: flag
    exhausted: flag
    exact: flag  # every step makes a node
    pruned: flag  # some step has not, being part of a walk or of coasting
    sidesteps: flag  # the avatar turns and moves in one tick
    learned: flag  # some step has rested on limited evidence
    cannot_wait: flag  # the world has no NIL, so its first action stands in that place
    hurried: flag  # it is too late to wait
    failures: i64  # of predictions
    uneasy_until: i64  # the tick up to which the world counts as stochastic
    start: i64  # the earliest tick at which the agent can leave the root
    root_tick: i64
    root_score: f64
    episode: i64  # salts `lore`
    generation: i64  # salts `Graph.counts`
    expansions: i64
    node_count: i32
    step_count: i32
    index_mask: i32
    best: i32
    best_merit: f64
    queued: Annotated[list[int], "i4", QUEUES]
    losses: Annotated[list[int], "i4", 1 << ACTION_BITS]  # among the samples of each first action
    fewest_losses: i32
    shifts: Annotated[list[int], "i4", 1 << ACTION_BITS]  # cells by which each action moves
    trail_count: i32
    trail: Annotated[list[int], "i4", MAX_DEPTH]  # nodes still to replay, the next one last
    last: Annotated[Move, Move]
    seen: Annotated[Sight, Sight]
    node_shelf: Annotated[Shelf, Shelf]
    walker_shelf: Annotated[Shelf, Shelf]
    scout: Annotated[Scout, Scout]
    plan: Annotated[Plan, Plan]
    expansion: Annotated[Expansion, Expansion]
    board: Annotated[Board, Board]
    mistakes: Annotated[list[int], "i8", 1 << 12]  # a table of failed predictions
    lore: Annotated[list[int], "i8", 1 << 16]  # a table of what holds for the whole level


NODE, MIND = dtype_of(Node), dtype_of(Mind)


class Graph(NamedTuple):
    mind: Mind
    nodes: Array
    steps: Array  # the routes
    queues: Array  # [QUEUES, nodes]
    counts: Array  # a table of how often each feature has been seen
    stored: Bytes
    states: Bytes  # [4, bytes of a full buffer]


@kernel
def step_of(action: int, digest: int) -> int:
    """Pack an action with enough of the hash that follows it to notice a wrong prediction."""
    return (int(digest) & 0x7FFFFF) << ACTION_BITS | int(action)


@kernel
def action_of(step: int) -> int:
    return int(step) & ((1 << ACTION_BITS) - 1)
