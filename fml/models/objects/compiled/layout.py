"""The records that the kernels work on.

`Model` is the context: the schema, the trees and one level's scenery, shared by a state's copies.
`World` is the state. Lengths are in pixels and times in ticks. "Types" are a mask with bit t for
type t, and `EDGE` for off the board. An array's shape ends its annotation; its comment says what
indexes it. Small numbers are 64 bits wide where no copy pays for it, so that a kernel is compiled
for one width only.
"""

from typing import Annotated

import numpy as np

from fml.models.objects.compiled import codes
from fml.models.objects.compiled.codes import ATTRIBUTE_SLOTS, MAX_EFFECTS, MAX_SPRITES, TYPE_SLOTS
from fml_engine.contract.compiled.generator import Generator
from fml_engine.contract.compiled.header import MAX_ACTIONS, Header
from fml_engine.contract.compiled.jit import dtype_of, f32, f64, flag, i8, i16, i32, i64, kernel, u8

u16 = Annotated[int, "u2"]  # an unsigned index is not tested for being negative
u32 = Annotated[int, "u4"]

BUCKET_SIDE = 32  # cells; the spatial hash wraps at this width and height
MAX_SELECTED = 64  # sprites that one query lists
MAX_OPTIONS = 4  # directions that one effect chooses among
RECORDER_WORDS = 2**22
SIGNATURE_BINS = 2**20
TRIAL_BINS = 2**16
FAILURE_BINS = 2**10
PATH_WORDS, PATH_ROWS = 2**23, 2**12
BORN_TIMER, GONE_TIMER, MET_TIMER = range(3)  # in the order of `Attribute.SINCE_BORN` and the rest


class Clock:
    """All that the trees can tell of a time or a count: see `equivalence`."""

    horizon: i64
    period: i64


class TypeInfo:
    """A `schema.ObjectType`. Targets are indices into `Model.targets`, or 0 for none."""

    key: i64  # a hash of its name, so the same in every fit
    contacts: i64  # this and the next four are types
    solid: i64
    ground: i64
    carriers: i64
    successors: i64
    counted: Annotated[list[int], "i8", codes.COUNTERS]  # types, by counter
    category: i64  # an index into the contract's `CATEGORIES`
    frame: i64  # a `Frame`
    active: flag  # an actor in every tick; other types sleep until something touches them
    responsive: flag  # has some target, so a touch wakes it
    still: flag  # never changes its place
    inertial: flag
    moves_at_birth: flag
    has_clocks: flag
    step: i64  # the unit of its moves
    w: i64  # size at birth
    h: i64
    speed: f64  # at birth, in pixels a tick
    top_speed: f64
    targets: Annotated[list[int], "i8", len(codes.Stage)]  # by stage
    action_count: i64  # of an avatar; 0 if not known
    actions: Annotated[list[int], "u1", MAX_ACTIONS]  # its legal ones, as indices
    first_birth: i64  # its range in `Model.births`
    birth_count: i64
    clocks: Annotated[list[Clock], Clock, ATTRIBUTE_SLOTS]  # by attribute


class Effect:
    """What a label means. `codes.Change` says which fields it has."""

    change: i64
    type: i64  # or a set, as in a selector's filter
    x: f64
    y: f64
    kx: f64
    ky: f64


class Birth:
    target: i64  # that predicts whether this rule fires
    child: i64  # a type
    anchor: i64  # an `Anchor`
    x: i64  # the offset from the anchor
    y: i64


class Node:
    """A split, which goes to `low` if its feature is at most `threshold`, or a leaf."""

    raw: i64  # a raw feature, or `Attribute.LEAF`
    bits: i64  # if not 0, the feature is whether the raw value has any of these
    low: u32  # a node; in a leaf, its first `LeafEntry`, which is the likeliest
    high: u32  # a node; in a leaf, its last `LeafEntry`
    threshold: i64  # rounded down
    cases: f32  # of a leaf, in training
    modulus: i32  # if not 0, the feature is (raw value - phase) % modulus
    phase: i32


class LeafEntry:
    label: u32
    cumulative: f32  # the probability of this entry and the earlier ones of its leaf


class TargetInfo:
    """A `schema.Target`, and how to predict it."""

    number: i64  # its index in `Model.targets`
    estimator: i64  # the handle of a callback that predicts in place of the tree, or 0
    root: u32  # of its tree, in `Model.nodes`
    stage: i64  # a `Stage`
    subject: i64  # the birth rule, or the resource
    first_effect: u32  # its range in `Model.effects`, by label
    effect_count: i64
    first_raw: i64  # its range in `Model.raws`: what the recorder or the estimator reads
    raw_count: i64
    reads_history: flag  # age, idle time, run or last move of the sprite
    random: flag  # some leaf allows several moves
    births_read: i64  # types whose births so far it reads


class Recorder:
    """Turns the predictions of observed ticks into training rows: see `recording`."""

    enabled: flag
    keeps_guesses: flag  # also what no observation shows, such as the last move of what is removed
    frame: i64  # of the dataset, after the tick being replayed
    score_cases: f64  # ticks that this one stands for if it scored and is recorded; else 0
    generator: Annotated[Generator, Generator]  # for subsampling
    rows_wanted: Annotated[list[int], "i8", codes.MAX_TARGETS]  # of each stratum, by target
    counts: Annotated[list[list[int]], "i8", codes.MAX_TARGETS, 3]  # by target and stratum
    expected: Annotated[list[list[int]], "i8", codes.MAX_TARGETS, 2]  # counts of an earlier replay
    signatures: Annotated[list[int], "u1", SIGNATURE_BINS]  # rows kept, by a hash of the situation
    gains: Annotated[list[int], "i8", TRIAL_BINS]  # ticks, by a hash of their change of score
    events: Annotated[list[int], "i8", TYPE_SLOTS]  # fates, turns and births, by type
    missed: Annotated[list[int], "i8", TYPE_SLOTS]  # those of them that came to a sleeper
    missed_births: Annotated[list[int], "i8", TYPE_SLOTS]  # by the parent's type
    met: Annotated[list[int], "i8", TYPE_SLOTS]  # types, by type
    carried_by: Annotated[list[int], "i8", TYPE_SLOTS]  # types, by type
    bystanders: Annotated[list[int], "i8", TYPE_SLOTS]  # that were woken on purpose, by type
    unexplained: i64  # ticks that no choice of labels would give
    row_count: i64
    word_count: i64
    row_starts: Annotated[list[int], "i4", RECORDER_WORDS // 4]  # by row, an index into `words`
    words: Annotated[list[int], "i8", RECORDER_WORDS]


class Curiosity:
    """Visit counts for exploration: see `curiosity`."""

    counting: flag  # an observed step is counted
    seeking: i64  # a `Seeking`: which steps are wins because they try something new
    thorough: flag  # things are tried several times, and a real win too is wanted only so often
    found: flag  # an observed step has tried something new since this was cleared
    advanced: flag  # or it has left fewer of a type than there have been in this episode
    level: i64  # a salt for what is counted anew on each level
    fit: i64  # a salt for what is counted anew after each fit
    fewest: Annotated[list[int], "i2", TYPE_SLOTS]  # sprites so far in the episode, by type
    tried: Annotated[list[int], "u1", TRIAL_BINS]  # counts, by a hash of what was tried


class Failure:
    """A step of the avatar that was predicted wrongly: see `failures`."""

    situation: i64
    count: i64
    arrived: flag  # the avatar did come to where it tried to go


class Model:
    """The context. It is large, but only the pages in use take memory."""

    block: i64  # the side of a cell
    block_shift: i64
    block_reciprocal: i64  # 2 ** block_shift / block, rounded
    width: i64  # of the board, in pixels
    height: i64
    columns: i64  # of the board, in cells
    rows: i64
    type_count: i64
    set_count: i64  # the end of the sets in use
    scenery_types: i64  # this and the next seven are types
    fixed: i64  # can do nothing but vanish
    unmoving: i64
    pushable: i64
    carriers: i64  # may push or carry another
    walls: i64  # the scenery that paths avoid
    still: i64  # never change their place
    counting: i64  # count their contacts
    asked: Annotated[list[int], "i8", len(codes.Stage)]  # types that take part, by stage
    steady_resources: i64  # a mask of those that seldom change
    resource_count: i64  # including health
    lethal_health: flag  # the avatar dies when its health reaches 0
    needs_avatar: flag  # and the game is then lost
    first_action: i64  # what is played in the place of action 0, in a world that has no such action
    stickiness: f64  # the probability that the last action is played again, whatever is chosen
    unstaged: flag  # moves and fates are all predicted from the old state
    ending_target: i64
    timed: i64  # types of which some tree reads the births so far, or the time since an event
    tick_clock: Annotated[Clock, Clock]
    corrections: i64  # times that a step has come to be distrusted, or trusted again
    sets: Annotated[list[int], "i8", codes.SET_SLOTS + 1]  # types, by a selector's filter
    category_types: Annotated[list[int], "i8", codes.CATEGORY_SLOTS]  # types, by category
    resource_targets: Annotated[list[int], "i8", TYPE_SLOTS]  # by resource; 0 if it is constant
    resource_types: Annotated[list[int], "i8", TYPE_SLOTS]  # by resource: its namesake type, or -1
    world_births: Annotated[TypeInfo, TypeInfo]  # only its range of births, which have no parent
    types: Annotated[list[TypeInfo], TypeInfo, TYPE_SLOTS]
    births: Annotated[list[Birth], Birth, codes.MAX_BIRTH_RULES]
    targets: Annotated[list[TargetInfo], TargetInfo, codes.MAX_TARGETS]  # the schema's, from 1
    effects: Annotated[list[Effect], Effect, codes.MAX_TARGETS * MAX_EFFECTS]
    raws: Annotated[list[int], "i8", codes.MAX_TARGETS * codes.MAX_RAW_FEATURES]
    scenery: Annotated[list[int], "i8", codes.MAX_CELLS]  # types that never change, by cell
    nodes: Annotated[list[Node], Node, codes.MAX_NODES]  # of all trees
    leaf_entries: Annotated[list[LeafEntry], LeafEntry, codes.MAX_LEAF_ENTRIES]
    path_goals: Annotated[
        list[int], "u1", PATH_ROWS
    ]  # by cell: 1 if its row of `distances` is filled
    distances: Annotated[list[int], "u2", PATH_WORDS]  # a cache, in rows of all cells: see `paths`
    failures: Annotated[list[Failure], Failure, FAILURE_BINS]
    curiosity: Annotated[Curiosity, Curiosity]
    recorder: Annotated[Recorder, Recorder]


class Sprite:
    """An object that is not scenery. Its index in `Board.sprites` is its slot."""

    id: i32  # as in observations
    x: i32  # the top left corner
    y: i32
    w: i32
    h: i32
    born_at: i32  # the first tick after its birth or change of type
    moved_at: i32  # the first tick after its latest attempt to move
    met_at: i32  # the first tick after one of its counters rose
    speed: f32  # in pixels a tick, along its heading, if its type is inertial
    type: i8  # -1 in a free slot
    last_direction: i8  # of that attempt, as bits in the absolute frame
    run: i16  # attempts in a row in that direction
    next_in_bucket: u16  # a slot, as are the next three
    previous_twin: u16  # in a pile: see `buckets`
    next_twin: u16
    next_listed: u16  # in the list of active sprites or in that of free slots
    actor: u16  # its index in `World.actors`, if that entry points back
    parent: i16  # a slot, unless that holds a younger sprite by now
    children: u8
    contacts: Annotated[list[int], "u1", codes.COUNTERS]  # ticks, by counter
    ox: f64  # heading
    oy: f64


class Board:
    """The sprites, in a spatial hash."""

    slot_count: i64  # slots ever used, including `NOBODY`
    overhang_x: i64  # the most pixels by which a sprite has reached beyond the cell of its corner
    overhang_y: i64
    buckets: Annotated[list[int], "u2", BUCKET_SIDE**2]  # the first slot, by the cell of a corner
    sprites: Annotated[list[Sprite], Sprite, MAX_SPRITES]
    overlap_count: i64
    overlapping: Annotated[list[int], "i8", MAX_SELECTED]  # slots, from the latest `overlap`


class Actor:
    """A sprite that takes part in the current tick, and what has been predicted for it so far."""

    slot: i64
    type: i64  # when the tick began
    mask: i64  # of that type alone; 0 without a sprite
    old_x: i64  # likewise
    old_y: i64
    fx: i64  # forward in its frame: a unit vector along an axis
    fy: i64
    dx: i64  # the move that it attempts, with that of what carries it
    dy: i64
    met: i64  # this and the next three are types, as the `Attribute` of the same name
    touching: i64
    stopped_by: i64
    fate: i64
    fate_probability: f64  # that the model gave to its observed fate
    hitter: i64  # the slot of what last moved onto it
    partner: i64  # the slot of the first thing with a heading that it met
    carried: flag
    has_collided: flag  # its collision has been decided
    newborn: flag
    unsettled: flag  # `touching` may be out of date


class Candidate:
    """One value that an unknown may have: a sprite's history, or the births of a type so far."""

    unknown: i32  # the sprite's slot, or ~type
    born_at: i32  # this, `moved_at`, `run` and `last_direction` are as in `Sprite`
    moved_at: i32
    births: i32  # for a type
    run: i16
    last_direction: i8
    probability: f32  # sums to 1 over the candidates of an unknown


class Observed:
    """What was observed after the tick being played: see `observed`."""

    ending: i64  # the code of the outcome
    gain: f64  # of score
    resources: Annotated[list[int], "i4", TYPE_SLOTS]  # amounts
    board: Annotated[Board, Board]  # survivors keep their slots
    spare_trials: i64
    newborn_count: i64
    newborns: Annotated[list[int], "i8", MAX_SPRITES]  # observed slots; `NOBODY` once explained
    heirs: Annotated[list[int], "i8", MAX_SPRITES]  # by slot: the observed one, or `NOBODY`
    sources: Annotated[list[int], "i8", MAX_SPRITES]  # by observed slot: whose heir it is, if any
    speeds: Annotated[list[float], "f4", MAX_SPRITES]  # by observed slot: of its next move, or -1
    last_moves: Annotated[list[int], "i1", MAX_SPRITES]  # by slot: an assumed direction, or 0


class World:
    """The state. A copy takes `header.used` bytes: up to the last sprite, then any candidates.

    The fields after `board.sprites` are scratch space for one step.
    """

    header: Annotated[Header, Header]
    likeliest: flag  # predict the likeliest label of each target, in place of a sample
    tracing: flag  # log in the recorder's words which leaves a step uses
    unsupported: flag  # since the last observation, the avatar has had an unseen contact
    planning: flag  # distrust the steps in `Model.failures`
    conditioning: flag  # predict only effects that lead to `observed`
    trial: flag  # one of several conditioned steps, of which another will count
    candidate_count: i64
    avatar: i64  # a slot, or `NOBODY`
    played: i64  # the action that last took effect
    first_active: i64  # the slot that starts the list of active sprites
    first_free: i64  # the slot that starts the list of free ones
    next_id: i64
    present: i64  # types on the board
    avatar_contacts: i64  # types that the avatar met in the last step
    contact_cell: i64  # where it tried to go
    shot: i64  # types that its shots removed or changed
    shot_cell: i64  # of one of those
    counts: Annotated[list[int], "i2", TYPE_SLOTS]  # sprites, by type
    resources: Annotated[list[int], "i4", TYPE_SLOTS]  # amounts, health first
    born_so_far: Annotated[list[int], "i4", TYPE_SLOTS]  # births in the episode, by type
    timers: Annotated[list[list[int]], "i4", 3, TYPE_SLOTS]  # the tick after an event, by type
    birthplaces: Annotated[list[list[int]], "i4", TYPE_SLOTS, 2]  # x and y of each type's latest
    board: Annotated[Board, Board]
    action: i64  # an index into `Schema.actions`
    weakest_leaf: i64  # the first entry of the leaf with the fewest cases; -1 for a new contact
    present_before: i64  # types on the board when the tick began
    gone: i64  # this and the next two are types, as the `Attribute` of the same name
    born: i64
    stopped: i64
    acting: i64  # types of the actors after the first
    rearranged: flag  # contacts may have changed since they were first noted
    situation: i64  # see `failures`
    distrusted: flag
    fated: flag  # some actor is to vanish or change type
    surprised: flag  # the model held impossible what was observed of the avatar or its contacts
    contradicted: flag  # it held impossible what was observed of anything
    unexplained: flag  # and no other label would have given that either
    is_unexpected: flag  # the latest prediction was held impossible
    log_likelihood: f64  # of the observation, given the conditioned step's choices
    draw: f64  # from 0 to 1: chooses among the options of the latest effect
    force: Annotated[Effect, Effect]  # the change of velocity that is being decided
    obstacle: Annotated[
        list[int], "i8", 4
    ]  # x, y, w and h of what an impact is with; w is 0 if none
    old_resources: Annotated[list[int], "i4", TYPE_SLOTS]  # when the tick began
    selection: i64  # the selector, direction and filter of what is selected, as in a raw feature
    selected_types: i64
    selected_count: i64
    selected: Annotated[list[int], "i8", MAX_SELECTED]  # slots
    loads: Annotated[list[int], "i8", MAX_SELECTED]  # slots that one carrier has come onto
    option_count: i64
    options: Annotated[list[list[int]], "i8", MAX_OPTIONS, 2]  # dx and dy
    option_weights: Annotated[list[float], "f8", MAX_OPTIONS]
    probabilities: Annotated[list[float], "f8", MAX_EFFECTS]  # by label
    likelihoods: Annotated[list[float], "f8", MAX_EFFECTS]  # by label: of the observation
    actor_count: i64
    actors: Annotated[list[Actor], Actor, MAX_SPRITES]  # the avatar's comes first
    carried_count: i64
    carried: Annotated[list[int], "i8", MAX_SPRITES]  # slots, in the order of being carried
    waiting: Annotated[list[int], "u2", MAX_SPRITES]  # actors whose collision is not yet decided
    listed_set: i64  # that `members` holds, or -1
    member_count: i64
    members: Annotated[list[int], "u2", MAX_SPRITES]  # slots, ascending
    raw_values: Annotated[list[int], "i8", codes.MAX_RAW_FEATURES]  # the input of an estimator
    candidates: Annotated[list[Candidate], Candidate, codes.MAX_CANDIDATES]  # sorted by unknown
    observed: Annotated[Observed, Observed]
    path_queue: Annotated[list[int], "i4", codes.MAX_CELLS]  # cells
    path_distances: Annotated[list[int], "u2", codes.MAX_CELLS]  # by cell


@kernel
def sprite_in(board: Board, slot: int) -> Sprite:
    """This and the next two are for hot loops. They spare Numba's test for a negative index."""
    return board.sprites[np.uint64(slot)]


@kernel
def actor_at(world: World, index: int) -> Actor:
    return world.actors[np.uint64(index)]


@kernel
def type_info(model: Model, type_id: int) -> TypeInfo:
    """Type -1, of a free slot, gets the last record, which is blank."""
    return model.types[type_id & (TYPE_SLOTS - 1)]


def _offset(record: type, field: str) -> int:
    return int(dtype_of(record).fields[field][1])  # type: ignore[index]


MODEL, WORLD = dtype_of(Model), dtype_of(World)
NODE, LEAF_ENTRY, CANDIDATE, EFFECT = map(dtype_of, (Node, LeafEntry, Candidate, Effect))
CANDIDATE_BYTES = CANDIDATE.itemsize
SPRITE_BYTES = dtype_of(Sprite).itemsize
CANDIDATES_OFFSET, BOARD_OFFSET = _offset(World, "candidates"), _offset(World, "board")
SPRITES_OFFSET = BOARD_OFFSET + _offset(Board, "sprites")
OBSERVED_BOARD_OFFSET = _offset(World, "observed") + _offset(Observed, "board")
