"""The records that a graph search keeps from move to move. Times and depths are in ticks."""

from typing import Annotated, NamedTuple

from fml_engine.contract.compiled.facts import MAX_PLACED, SpriteCell
from fml_engine.contract.compiled.jit import Bytes, dtype_of, f32, f64, flag, i16, i32, i64
from fml_search.compiled.search import Array

ROOT = 0
MAX_DEPTH = 2_000  # in ticks
MAX_CELLS = 1 << 15
MAX_WAYPOINTS = 4_096
MAX_SETTLING = 32  # ticks that a world is given to come to rest
QUIET_TICKS = 2  # without a change, for a world to count as at rest: a sprite may pause for one
MAX_CHANGES = 4  # atoms that are listed for a step
QUEUES = 3
NODE_BITS = 26  # of a queue's item, for the node's number
ACTION_BITS = 8

# The rows of `Graph.states`.
AT_ROOT, AT_NODE, WORK, IDLE = range(4)


class Node:
    """A state, reached from its parent by a route: a walk, then a step that changes more."""

    key: i64  # a hash that identifies it
    cached_at: i64  # its position in `node_cache`, or `NONE`
    value: f32  # discounted score since the root
    parent: i32
    route: i32  # where it starts in `Graph.steps`
    bucket: i32  # the first node of the index's bucket that has this node's number
    chain: i32  # the next node in its own bucket
    depth: i16  # in ticks
    gains: i16  # rises of the score since the root, less its falls
    expanded: flag


class Waypoint:
    """A pose to which the avatar can walk from the node being expanded. The first is the node."""

    cached_at: i64  # its position in `waypoint_cache`, or `NONE`
    hash: i64  # of its state
    pose: i64
    parent: i32
    action: i32  # that leads to it from its parent
    depth: i32  # in ticks from the node
    next_in_cell: i32  # another waypoint in the same cell, or `NONE`


class Summary:
    """A state's facts, as hashes."""

    layout: i64  # all that is visible, but for where the avatar is
    inventory: i64  # the avatar's type and resources
    scenery: i64
    pose: i64  # the avatar's cell, and a hash of its exact place and heading; or `NONE`
    heading: i64
    score: f64


class StateCache:
    """A ring buffer of states within `Graph.ring`."""

    start: i64  # in bytes, as is the next
    capacity: i64
    written: i64  # bytes so far, so that a position tells whether it is overwritten


class Board:
    """The sprites of the node being expanded, and how the last step changed them."""

    columns: i32
    rows: i32
    scenery: i64  # the key of what `ground` shows
    added_count: i32
    removed_count: i32
    added: Annotated[list[int], "i8", MAX_CHANGES]  # atoms
    removed: Annotated[list[int], "i8", MAX_CHANGES]  # atoms
    sprite_count: i32
    sprites: Annotated[list[SpriteCell], SpriteCell, MAX_PLACED]  # no scenery or avatar
    ground: Annotated[list[int], "i8", MAX_CELLS]  # [cell], a mask of the scenery's types
    before: Annotated[list[int], "i8", MAX_CELLS]  # [cell], a mask of the node's other types
    after: Annotated[list[int], "i8", MAX_CELLS]  # [cell], scratch for `list_changes`


class Expansion:
    """The progress of expanding one node."""

    node: i32
    static: flag  # nothing happens there unless the avatar acts, so walks need no nodes
    coasting: flag  # if something does, such as a fall, the only child is where it ends
    quiet: i32  # ticks waited since the last change
    waypoint: i32  # the one whose actions are being tried
    tried: i32  # of its actions
    loaded: i32  # the waypoint whose state is in the `WORK` row, or `NONE`
    waypoint_count: i32
    summary: Annotated[Summary, Summary]  # of the node
    waypoints: Annotated[list[Waypoint], Waypoint, MAX_WAYPOINTS]  # in breadth-first order
    first_in_cell: Annotated[list[int], "i4", MAX_CELLS]  # [cell], a waypoint; may be stale


class Plan:
    """Steps `at` to `end` will be played. Their best sequel, the draft, ends at `draft_end`."""

    at: i32
    end: i32
    draft_end: i32
    simulated: i32  # the step that the `AT_ROOT` row has reached
    steps: Annotated[list[int], "i4", 2 * MAX_DEPTH]  # packed by `step_of`


class IdleRun:
    """A simulation of playing NIL from the root, which finds out whether waiting is safe."""

    hash: i64  # of its last state
    quiet: i32  # ticks waited since the last change
    settling: i32  # ticks until nothing changes any more, or `NONE`
    running: flag  # the world is at rest, and its time limit is still being sought
    limit: i64  # the tick at which the rest ends, as far as known
    first_bytes: i64  # of the episode's first root
    max_bytes: i64  # of a state worth searching: sprites that pile up make every step slow
    steps: Annotated[list[int], "i4", MAX_SETTLING]  # [tick], packed by `step_of`


class Move:
    """The last move that was played."""

    tick: i64  # of the state that follows it
    source: i64  # hash of the state before it
    step: i32  # packed by `step_of`
    predicted: flag  # the step's hash is known
    node_count: i32  # of the graph that it was chosen from
    from_root: flag  # it was played at that graph's root


class SearchMemory:
    phase: i32  # one of `phases`
    progress: i32  # within the phase
    waiting: flag  # the last move was NIL, to search on
    exhausted: flag  # no node is left, and none promises a gain
    exact: flag  # every step makes a node
    pruned: flag  # some step has not, being part of a walk or of coasting
    turns_freely: flag  # the avatar turns and moves in one tick
    on_model: flag  # some step has rested on limited evidence, so the model is learned
    cannot_wait: flag  # the world has no NIL, so its first action stands in that place
    short_of_time: flag  # it is too late to wait
    mispredictions: i64  # in this episode
    stochastic_until: i64  # the tick up to which the world counts as stochastic
    start: i64  # the earliest tick at which the agent can leave the root
    root_tick: i64
    root_score: f64
    episode: i64  # salts `learned`
    generation: i64  # salts `Graph.counts`
    expansions: i64
    node_count: i32
    step_count: i32
    index_mask: i32
    best: i32  # the node to head for without a win
    best_utility: f64
    queued: Annotated[list[int], "i4", QUEUES]  # [queue], its length
    losses: Annotated[list[int], "i4", 1 << ACTION_BITS]  # [action], among its root samples
    fewest_losses: i32
    shifts: Annotated[list[int], "i4", 1 << ACTION_BITS]  # [action], its change of cell
    replay_count: i32
    to_replay: Annotated[list[int], "i4", MAX_DEPTH]  # a stack of nodes
    last: Annotated[Move, Move]
    latest: Annotated[Summary, Summary]  # of the last state generated
    node_cache: Annotated[StateCache, StateCache]
    waypoint_cache: Annotated[StateCache, StateCache]
    idle: Annotated[IdleRun, IdleRun]
    plan: Annotated[Plan, Plan]
    expansion: Annotated[Expansion, Expansion]
    board: Annotated[Board, Board]
    mispredicted: Annotated[list[int], "i8", 1 << 12]  # a hash table: counts by state and action
    learned: Annotated[list[int], "i8", 1 << 16]  # a hash table: ends of walks, pushes to score


NODE, MEMORY = dtype_of(Node), dtype_of(SearchMemory)


class Graph(NamedTuple):
    memory: SearchMemory
    nodes: Array  # [capacity] of `Node`
    steps: Array  # the nodes' routes end to end, packed by `step_of`
    queues: Array  # [QUEUES, capacity], binary heaps
    counts: Array  # a hash table of how often each atom and pair has been seen
    ring: Bytes  # the bytes of both `StateCache`s
    states: Bytes  # [4, bytes of a full buffer]
