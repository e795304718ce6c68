"""The records that the kernels work on.

`Model` is the context: the schema, the trees and one level's scenery, shared by a state's copies.
`World` is the state. Lengths are in pixels and times in ticks. "Types" are a mask with bit t for
type t, and `EDGE` for off the board. An array's shape ends its annotation; its comment says what
indexes it.
"""

from typing import Annotated

from fml.models.objects.compiled import codes
from fml.models.objects.compiled.codes import MAX_RAW_FEATURES, MAX_SPRITES, TYPE_SLOTS, Event
from fml_engine.contract.compiled.generator import Generator
from fml_engine.contract.compiled.header import Header
from fml_engine.contract.compiled.jit import dtype_of, f32, f64, flag, i8, i16, i32, i64

BUCKET_SIDE = 32  # cells; the spatial hash wraps at this width and height
MAX_OVERLAPS = 64  # sprites that one query lists
LABEL_BINS = 256  # labels are counted modulo this
RECORDER_WORDS = 2**22
TRIAL_BINS = 2**16
# The columns of `Recorder.true_effects`.
MOVE_EFFECT, TURN_EFFECT, FATE_EFFECT, BIRTHS_EFFECT, CARRY_EFFECT = range(5)
SCORE_TARGET = 0  # marks the recorded rows of score events; elsewhere 0 means "no target"


class TypeInfo:
    """A `schema.ObjectType`. Targets are indices into `Model.targets`, or 0 for none."""

    key: i64  # a hash of its name, so the same in every fit
    contacts: i64  # types that training saw it touch, if it is an avatar or is pushed
    category: i32  # an index into the contract's `CATEGORIES`
    frame: i32  # a `Frame`
    active: flag  # an actor in every tick; other types sleep until something touches them
    responsive: flag  # has a fate or children, so a touch wakes it
    inherits_heading: flag  # a sprite that turns into this type keeps its heading
    recoils: flag  # or takes the direction of the impact instead
    wraps: flag  # it looks across the edge of the board
    has_bump_effects: flag  # when it is stopped, it and what is ahead each see the other
    step: i32  # the unit of its moves, in pixels
    w: i32  # size at birth
    h: i32
    ox: f64  # heading at birth
    oy: f64
    move_target: i32
    push_target: i32  # overrides an avatar's move when a pushable is ahead
    carry_target: i32
    turn_target: i32
    fate_target: i32
    action_count: i32  # of an avatar; 0 if not known
    actions: Annotated[list[int], "u1", 8]  # its legal ones, as indices into `ACTIONS`
    first_birth: i32  # its range in `Model.births`
    birth_count: i32


class Move:
    kind: i32  # a `MoveKind`
    onto: i32  # the type that a jump lands on
    forward: f64  # in steps of the type that moves
    side: f64


class Birth:
    target: i32  # that predicts whether this rule fires
    child: i32  # a type
    anchor: i32  # an `Anchor`
    x: i32  # the offset from the anchor
    y: i32
    inherits_heading: flag  # from the parent


class Node:
    """A split, which goes to `low` if its feature is at most `threshold`, or a leaf."""

    raw: i32  # the code of a raw feature, or `RawFeature.LEAF`
    low: i32  # a node; in a leaf, its first `LeafEntry`, which is the likeliest
    high: i32  # a node; in a leaf, its last `LeafEntry`
    threshold: f32  # in a leaf, the number of training cases
    bits: i64  # if not 0, the feature is whether the raw value has any of these
    modulus: i32  # else if not 0, the feature is (raw value - phase) % modulus
    phase: i32


class LeafEntry:
    label: i32
    cumulative: f32  # the probability of this entry and the earlier ones of its leaf


class TargetInfo:
    """A `schema.Target`, and how to predict it."""

    estimator: i64  # the handle of a callback that predicts in place of the tree, or 0
    root: i32  # of its tree, in `Model.nodes`
    stage: i32  # a `StageCode`
    subject: i32  # the birth rule, or the resource
    reads_history: flag  # age, idle time, run or last move of the sprite
    births_read: i64  # types whose births so far it reads
    raw_count: i32
    raw_features: Annotated[list[int], "i4", MAX_RAW_FEATURES]  # for the recorder or estimator


class Recorder:
    """Teacher forcing: true effects replace the trees, and each prediction is recorded as a row.

    A row in `words` is the target, the true label, the frame, the sprite's id and the raw values.
    `label_counts` and `keep_rates` are indexed by target and by label modulo `LABEL_BINS`.
    """

    teacher_forcing: flag
    frame: i64  # of the dataset, after the tick being replayed
    generator: Annotated[Generator, Generator]  # for subsampling
    true_effects: Annotated[list[list[int]], "i8", MAX_SPRITES, 5]  # labels, by slot and column
    resource_changes: Annotated[list[int], "i4", TYPE_SLOTS]  # the true ones, by resource
    outcome: i32  # the true one
    missed_events: Annotated[list[int], "i8", TYPE_SLOTS]  # fates and births of sleepers, by type
    label_counts: Annotated[list[list[int]], "i8", codes.MAX_TARGETS, LABEL_BINS]  # kept or not
    keep_rates: Annotated[list[list[float]], "f4", codes.MAX_TARGETS, LABEL_BINS]  # from 0 to 1
    row_count: i64
    word_count: i64
    row_starts: Annotated[list[int], "i4", RECORDER_WORDS // 4]  # by row, an index into `words`
    words: Annotated[list[int], "i8", RECORDER_WORDS]


class Curiosity:
    """Visit counts for exploration: see `curiosity`."""

    enabled: flag  # a step that tries something new is a win
    counting: flag  # and is added to `tried`
    found: flag  # some step has tried something new since this was cleared
    level: i64  # a salt for what is counted anew on each level
    fit: i64  # a salt for what is counted anew after each fit
    tried: Annotated[list[int], "u1", TRIAL_BINS]  # counts, by a hash of what was tried


class Model:
    """The context. It is large, but only the pages in use take memory."""

    block: i32  # the side of a cell
    per_block: f64  # 1 / block
    width: i32  # of the board, in pixels
    height: i32
    columns: i32  # of the board, in cells
    rows: i32
    type_count: i32
    pushable: i64  # types
    category_types: Annotated[list[int], "i8", codes.CATEGORY_SLOTS]  # types, by category
    types: Annotated[list[TypeInfo], TypeInfo, TYPE_SLOTS]
    world_births: Annotated[TypeInfo, TypeInfo]  # only its range of births, which have no parent
    resource_count: i32  # including health
    resource_targets: Annotated[list[int], "i4", TYPE_SLOTS]  # by resource; 0 if it is constant
    resource_types: Annotated[list[int], "i4", TYPE_SLOTS]  # by resource: its namesake type, or -1
    lethal_health: flag  # the avatar dies when its health reaches 0
    unstaged: flag  # moves and fates are all predicted from the old state
    ending_target: i32
    moves: Annotated[list[Move], Move, codes.MAX_MOVES]  # by label
    births: Annotated[list[Birth], Birth, codes.MAX_BIRTH_RULES]
    scoring: Annotated[list[list[int]], "i8", len(Event), TYPE_SLOTS]  # others that have a reward
    rewards: Annotated[list[list[list[float]]], "f8", len(Event), TYPE_SLOTS, TYPE_SLOTS]  # points
    targets: Annotated[list[TargetInfo], TargetInfo, codes.MAX_TARGETS]  # the schema's, from 1
    scenery: Annotated[list[int], "i8", codes.MAX_CELLS]  # types that never change, by cell
    nodes: Annotated[list[Node], Node, codes.MAX_NODES]  # of all trees
    leaf_entries: Annotated[list[LeafEntry], LeafEntry, codes.MAX_LEAF_ENTRIES]
    curiosity: Annotated[Curiosity, Curiosity]
    recorder: Annotated[Recorder, Recorder]


class Sprite:
    """An object that is not scenery. Its index in `World.sprites` is its slot."""

    id: i32  # as in observations
    x: i32  # the top left corner
    y: i32
    w: i32
    h: i32
    born_at: i32  # the first tick after its birth or change of type
    moved_at: i32  # the first tick after its latest move
    type: i8  # -1 in a free slot
    last_direction: i8  # of that move, as bits in the absolute frame
    run: i16  # moves in a row in that direction
    next_in_bucket: i16  # a slot
    next_listed: i16  # a slot, in the list of active sprites or in that of free slots
    actor: i16  # its index in `World.actors`, if that entry points back
    ox: f64  # heading
    oy: f64


class Actor:
    """A sprite that takes part in the current tick, and what has been predicted for it so far."""

    slot: i32
    type: i32  # when the tick began
    old_x: i32  # likewise
    old_y: i32
    fx: i32  # forward in its frame: a unit vector along an axis
    fy: i32
    move: i32  # a label
    fate: i32  # a label
    pushed: flag
    touching: i64  # types, as `RawFeature.TOUCHING`
    bumped: i64  # types, as `RawFeature.BUMPED`
    blocked: i64  # types, as `RawFeature.BLOCKED`
    impact_x: i32  # forward of the last moving thing that touched it or aimed at it
    impact_y: i32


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
    """What was observed after the tick being played."""

    ending: i32  # the code of the outcome
    resources: Annotated[list[int], "i4", TYPE_SLOTS]  # amounts
    slot_count: i32
    sprites: Annotated[list[Sprite], Sprite, MAX_SPRITES]  # survivors keep their slots


class World:
    """The state. A copy takes `header.used` bytes: up to the last sprite, then any candidates.

    The fields after `sprites` are scratch space for one step.
    """

    header: Annotated[Header, Header]
    likeliest: flag  # predict the likeliest label of each target, in place of a sample
    tracing: flag  # log in the recorder's words which leaves and rewards a step uses
    unsupported: flag  # some step since the last observation had evidence 0
    conditioning: flag  # predict only labels that are consistent with `observed`
    candidate_count: i32
    avatar: i32  # a slot, or `NOBODY`
    first_active: i32  # the slot that starts the list of active sprites
    first_free: i32  # the slot that starts the list of free ones
    slot_count: i32  # slots ever used, including `NOBODY`
    next_id: i32
    reach_x: i32  # the largest width and height so far
    reach_y: i32
    present: i64  # types on the board
    avatar_contacts: i64  # types that the avatar touched or bumped in the last step
    shot: i64  # types that its shots removed or changed
    shot_cell: i32  # of one of those
    counts: Annotated[list[int], "i2", TYPE_SLOTS]  # sprites, by type
    resources: Annotated[list[int], "i4", TYPE_SLOTS]  # amounts, health first
    born_so_far: Annotated[list[int], "i4", TYPE_SLOTS]  # births in the episode, by type
    birthplaces: Annotated[list[list[int]], "i4", TYPE_SLOTS, 2]  # x and y of each type's latest
    buckets: Annotated[list[int], "i2", BUCKET_SIDE**2]  # the first slot, by the cell of a corner
    sprites: Annotated[list[Sprite], Sprite, MAX_SPRITES]
    action: i32  # an index into `ACTIONS`
    weakest_leaf: i32  # the first entry of the leaf with the fewest cases; -1 for a new contact
    present_before: i64  # types on the board when the tick began
    gone: i64  # this and the next three are types, as the `RawFeature` of the same name
    born: i64
    reached: i64
    struck: i64
    raw_values: Annotated[list[int], "i8", MAX_RAW_FEATURES]  # the input of an estimator
    overlap_count: i32
    overlapping: Annotated[list[int], "i4", MAX_OVERLAPS]  # slots, from the latest `overlap`
    actor_count: i32
    actors: Annotated[list[Actor], Actor, MAX_SPRITES]  # the avatar's comes first
    label_count: i32
    labels: Annotated[list[int], "i4", LABEL_BINS]  # that some candidate allows
    probabilities: Annotated[list[float], "f8", LABEL_BINS]  # of each of `labels`
    candidates: Annotated[list[Candidate], Candidate, codes.MAX_CANDIDATES]  # sorted by unknown
    observed: Annotated[Observed, Observed]


MODEL, WORLD = dtype_of(Model), dtype_of(World)
NODE, LEAF_ENTRY, CANDIDATE = map(dtype_of, (Node, LeafEntry, Candidate))
CANDIDATE_BYTES = CANDIDATE.itemsize
SPRITE_BYTES = dtype_of(Sprite).itemsize
CANDIDATES_OFFSET = WORLD.fields["candidates"][1]  # type: ignore[index]
SPRITES_OFFSET = WORLD.fields["sprites"][1]  # type: ignore[index]
