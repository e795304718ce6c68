"""The records of a learned model (the context) and of its state (the world)."""

from typing import Annotated

from fml.models.objects.compiled.codes import (
    CATEGORY_SLOTS,
    MAX_BIRTH_RULES,
    MAX_CANDIDATES,
    MAX_CELLS,
    MAX_MOVES,
    MAX_NODES,
    MAX_OPTIONS,
    MAX_PROBES,
    MAX_QUESTIONS,
    MAX_SPRITES,
    TYPE_SLOTS,
    Event,
)
from fml_engine.contract.compiled.generator import Generator
from fml_engine.contract.compiled.header import Header
from fml_engine.contract.compiled.jit import dtype_of, f32, f64, flag, i8, i16, i32, i64

BUCKET_SIDE = 32
MAX_FOUND = 64
LABEL_BINS = 256
LESSON_CELLS = 2**22
TRIALS = 2**16
# What a lesson knows about a sprite's tick. A question's stage picks one.
MOVE_ANSWER, TURN_ANSWER, FATE_ANSWER, BIRTHS_ANSWER, CARRY_ANSWER = range(5)
SCORE_QUESTION = 0  # so that 0 elsewhere means "no question"


class Kind:
    """One type of sprite. Questions are indices into `Model.questions`."""

    key: i64  # from its name, so the same in every fit
    contacts: i64  # types that training saw it touch, if it is an avatar or is pushed
    category: i32
    frame: i32
    active: flag  # has a part in every tick; others wait until something touches them
    responsive: flag  # has a fate or children
    inherits_heading: flag  # from the sprite that it was, when that changes type
    recoils: flag  # then takes the direction of the blow instead
    wraps: flag
    butts: flag  # when it stays, it and what is ahead are told of each other
    step: i32  # pixels
    w: i32
    h: i32
    ox: f64
    oy: f64
    move_question: i32
    push_question: i32  # has the last word on an avatar's move when a pushable is ahead
    carry_question: i32
    turn_question: i32
    fate_question: i32
    action_count: i32  # of an avatar; 0 if not known
    actions: Annotated[list[int], "u1", 8]
    first_birth: i32
    birth_count: i32


class Move:
    gait: i32
    target: i32
    forward: f64
    side: f64


class Birth:
    question: i32
    child: i32
    anchor: i32
    x: i32  # pixels
    y: i32
    inherits_heading: flag


class Node:
    """A sensor's value goes to `low` if it is at most `threshold`, and else to `high`."""

    probe: i32
    low: i32  # in a leaf, the first of its options, which is the likeliest
    high: i32  # in a leaf, the last
    threshold: f32  # in a leaf, the training cases behind it
    bits: i64
    modulus: i32
    phase: i32


class Option:
    label: i32
    cumulative: f32


class Question:
    oracle: i64  # the handle of an estimator that answers in place of the tree, or 0
    root: i32
    topic: i32
    subject: i32  # the birth rule, or the stock
    reads_history: flag  # of the sprite that it is asked about
    births_read: i64  # types whose births so far it reads
    probe_count: i32
    probes: Annotated[list[int], "i4", MAX_PROBES]  # what a lesson or an estimator reads


class Lesson:
    """In training, the true answers replace the trees, and each question asked is written down.

    A row in `cells` is the question, the answer, the frame, the sprite's id and the probes.
    """

    teaching: flag
    frame: i64
    generator: Annotated[Generator, Generator]
    answers: Annotated[list[list[int]], "i8", MAX_SPRITES, 5]
    stock_changes: Annotated[list[int], "i4", TYPE_SLOTS]
    outcome: i32
    slept_through: Annotated[list[int], "i8", TYPE_SLOTS]  # events of sprites that had no part
    asked: Annotated[list[list[int]], "i8", MAX_QUESTIONS, LABEL_BINS]
    keep: Annotated[list[list[float]], "f4", MAX_QUESTIONS, LABEL_BINS]  # share of rows to write
    row_count: i64
    cell_count: i64
    row_starts: Annotated[list[int], "i4", LESSON_CELLS // 4]
    cells: Annotated[list[int], "i8", LESSON_CELLS]


class Curiosity:
    seeking: flag  # a step that tries something new is a win
    marking: flag  # and counts as a trial of it
    found: flag  # by a step that was marking
    level: i64
    fit: i64
    tried: Annotated[list[int], "u1", TRIALS]  # by a hash of what was tried


class Model:
    """Large, but only the pages in use take memory."""

    block: i32
    per_block: f64  # 1 / block
    width: i32
    height: i32
    columns: i32
    rows: i32
    type_count: i32
    pushable: i64
    category_types: Annotated[list[int], "i8", CATEGORY_SLOTS]
    kinds: Annotated[list[Kind], Kind, TYPE_SLOTS]
    world_births: Annotated[Kind, Kind]  # only its range of births is used
    stock_count: i32
    stock_questions: Annotated[list[int], "i4", TYPE_SLOTS]
    stock_types: Annotated[list[int], "i4", TYPE_SLOTS]  # -1 for health, and if not a known type
    lethal_health: flag
    unstaged: flag  # moves and fates are all chosen from the old state
    ending_question: i32
    moves: Annotated[list[Move], Move, MAX_MOVES]
    births: Annotated[list[Birth], Birth, MAX_BIRTH_RULES]
    scoring: Annotated[list[list[int]], "i8", len(Event), TYPE_SLOTS]  # others with a reward
    rewards: Annotated[list[list[list[float]]], "f8", len(Event), TYPE_SLOTS, TYPE_SLOTS]
    questions: Annotated[list[Question], Question, MAX_QUESTIONS]
    scenery: Annotated[list[int], "i8", MAX_CELLS]  # types that never change, by cell
    nodes: Annotated[list[Node], Node, MAX_NODES]
    options: Annotated[list[Option], Option, MAX_OPTIONS]
    curiosity: Annotated[Curiosity, Curiosity]
    lesson: Annotated[Lesson, Lesson]


class Sprite:
    id: i32
    x: i32
    y: i32
    w: i32
    h: i32
    born_at: i32  # the first tick that it began
    moved_at: i32  # the first tick after its latest move
    type: i8  # -1 in a free slot
    last_way: i8  # of that move, absolute
    run: i16
    next_in_bucket: i16
    next_listed: i16  # in the list of active sprites, or of free slots
    part: i16  # its index in `World.parts`, if that entry points back
    ox: f64
    oy: f64


class Part:
    """What one sprite does in the tick being played."""

    slot: i32
    type: i32
    old_x: i32
    old_y: i32
    fx: i32  # forward in its frame
    fy: i32
    choice: i32  # its move
    fate: i32
    pushed: flag
    touching: i64
    bumped: i64
    blocked: i64
    blow_x: i32  # forward of the last moving thing that touched it or aimed at it
    blow_y: i32


class Candidate:
    """One value that an unknown may have: a sprite's history, or the births of a type so far."""

    unknown: i32  # the sprite's slot, or ~type
    born_at: i32
    moved_at: i32
    births: i32
    run: i16
    last_way: i8
    probability: f32


class Observed:
    """What was observed after the tick being played."""

    ending: i32
    stocks: Annotated[list[int], "i4", TYPE_SLOTS]
    slot_count: i32
    sprites: Annotated[list[Sprite], Sprite, MAX_SPRITES]  # survivors keep their slots


class World:
    header: Annotated[Header, Header]
    likeliest: flag  # take the likeliest answer to each question, in place of a sample
    tracing: flag  # note in the lesson's cells which leaves and rewards a step uses
    unfounded: flag  # some step since the last observation rested on no evidence
    observing: flag  # take the answers that agree with `observed`
    candidate_count: i32  # between steps they lie behind the last sprite, where copies carry them
    avatar: i32
    first_active: i32
    first_free: i32
    slot_count: i32
    next_id: i32
    reach_x: i32  # the largest width and height so far
    reach_y: i32
    present: i64
    met: i64  # types that the avatar touched or bumped in the last step
    shot: i64  # types that its shots removed or changed
    shot_cell: i32  # of one of those
    counts: Annotated[list[int], "i2", TYPE_SLOTS]
    stocks: Annotated[list[int], "i4", TYPE_SLOTS]
    born_so_far: Annotated[list[int], "i4", TYPE_SLOTS]
    birthplaces: Annotated[list[list[int]], "i4", TYPE_SLOTS, 2]  # of the latest of each type
    buckets: Annotated[list[int], "i2", BUCKET_SIDE**2]  # sprites by corner cell, wrapped
    sprites: Annotated[list[Sprite], Sprite, MAX_SPRITES]
    # From here on: scratch of one step, which no copy carries.
    action: i32
    weakest_leaf: i32
    present_before: i64
    gone: i64
    born: i64
    reached: i64
    struck: i64
    readings: Annotated[list[int], "i8", MAX_PROBES]  # for an estimator
    found_count: i32
    found: Annotated[list[int], "i4", MAX_FOUND]
    part_count: i32
    parts: Annotated[list[Part], Part, MAX_SPRITES]  # the avatar's comes first
    label_count: i32
    labels: Annotated[list[int], "i4", LABEL_BINS]  # the answers that some candidate allows
    chances: Annotated[list[float], "f8", LABEL_BINS]
    candidates: Annotated[list[Candidate], Candidate, MAX_CANDIDATES]  # sorted by unknown
    observed: Annotated[Observed, Observed]


MODEL, WORLD, NODE, OPTION, CANDIDATE = map(dtype_of, (Model, World, Node, Option, Candidate))
CANDIDATE_BYTES = CANDIDATE.itemsize
SPRITE_BYTES = dtype_of(Sprite).itemsize
CANDIDATES_OFFSET = WORLD.fields["candidates"][1]  # type: ignore[index]
SPRITES_OFFSET = WORLD.fields["sprites"][1]  # type: ignore[index]
