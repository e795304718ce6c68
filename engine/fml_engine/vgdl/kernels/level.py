"""The context: a game's rules and what never changes in one of its levels.

Fields that hold a VGDL parameter have its name in snake case.
"""

from typing import Annotated

from fml_engine.contract.compiled.jit import dtype_of, f64, flag, i64, u8
from fml_engine.vgdl.kernels.limits import (
    MAX_CELLS,
    MAX_COUNTERS,
    MAX_ENDINGS,
    MAX_LIST,
    MAX_PASSES,
    MAX_RESOURCES,
    MAX_ROUTE_CELLS,
    MAX_RULES,
    MAX_SLOTS,
    MAX_TYPES,
)
from fml_engine.vgdl.kernels.sprite import FIRST_LANE, LANES, Sprite, u16

MASK_BITS = 63
"""A mask gives type or pair n the bit n % 63. Bits are shared, so a hit must still be checked."""


class Numbers:
    """A short list: the first `count` of `items`."""

    count: i64
    items: Annotated[list[int], "i8", MAX_LIST]


class Kind:
    """A sprite type."""

    number: i64
    behaviour: i64
    bit: i64
    partners: i64  # mask of the types with which it has a pair rule
    cooldown: i64  # ticks between two moves
    first_fixed: i64  # its fixed sprites have the handles up to, and without, `end_fixed`
    end_fixed: i64
    is_avatar: flag
    is_static: flag
    drifts: flag  # moves passively
    continuous: flag
    stationary: flag
    rotate_in_place: flag
    solid: flag
    takes_turns: flag  # is in the sprite order
    has_exit: flag  # for `teleportToExit`
    hidden: flag
    fleeing: flag
    airsteering: flag
    random_target: flag
    erratic: flag  # draws against `epsilon`
    category: u8
    log_entries: i64  # that the reference logs when it makes the first sprite
    line: i64
    mass: f64
    rounded_mass: f64
    gravity: f64
    friction: f64
    max_speed: f64
    jump_strength: f64
    limit_health_points: i64
    limit: i64
    value: i64
    resource: i64  # the slot in which it is held once collected, or -1
    prob: f64
    spreadprob: f64
    probability: f64
    epsilon: f64
    total: i64
    cons: i64
    max_distance: i64
    min_ammo: i64
    ammo_cost: i64
    angle_diff: f64
    facing: f64
    ground_speedup_factor: f64
    air_slowdown_factor: f64
    spawn_ox: f64
    spawn_oy: f64
    stypes: Annotated[Numbers, Numbers]
    ammo: Annotated[Numbers, Numbers]  # resource slots
    actions: Annotated[Numbers, Numbers]
    singletons: Annotated[Numbers, Numbers]  # among itself and its ancestors
    template: Annotated[Sprite, Sprite]
    family_count: i64
    family: Annotated[list[int], "u1", MAX_TYPES]  # [family_count]: ancestors, itself, offspring
    ranks: Annotated[list[int], "i2", MAX_TYPES]  # [types]: place in `family`, or -1
    pairs: Annotated[list[int], "i8", MAX_TYPES]  # [second types]: mask of its pairs with each
    lanes: Annotated[list[int], "u1", MAX_TYPES]  # [second types]: marks of those pairs' lanes
    lane_partners: Annotated[list[int], "i8", FIRST_LANE + LANES]  # [lanes]: mask of second types


class Payment:
    """What a rule adds to the score and to the game's counters."""

    score: f64
    counters: Annotated[list[int], "i8", MAX_COUNTERS]  # [counter_count]


class Rule:
    """An interaction line."""

    number: i64
    effect: i64
    line: i64
    needs_first: flag
    needs_second: flag
    in_batch: flag
    kill_second: flag
    kill_resource: flag
    force_orientation: flag
    take_orientation: flag
    pixel_perfect: flag
    align: flag
    orient: flag
    step_back: flag
    subtract: flag
    repeating: flag
    pays: flag  # under some verdict
    idempotent: flag  # to apply it again with a twin of the second sprite changes nothing
    stype: i64
    other_type: i64
    counted_type: i64
    timed_type: i64  # to which it is applied as a timer
    resource: i64  # slot
    limit: i64
    amount: i64  # `value`, where that is whole
    value: f64
    spend: i64
    geq: i64
    leq: i64
    sub_types_num: i64
    timer: i64  # ticks
    ftype: i64  # the effect that is shielded from
    pull_bit: i64
    prob: f64
    limspeed: f64
    offset: f64
    max_bounce_angle_deg: f64
    not_stype: Annotated[Numbers, Numbers]
    payments: Annotated[list[Payment], Payment, 4]  # by verdict


class Pass:
    """One run of a rule over a pair of families, or over one exact type at the edge."""

    bit: i64  # of the pair
    lane: u8
    mark: u8  # 1 << lane
    first: u16
    second: u16
    rule: u16


class Ending:
    termination: i64
    limit: i64
    sub_types_num: i64
    at_least: flag
    win: flag
    count_score: flag
    use_counter: flag
    compare: flag
    counter_limit: i64
    stypes: Annotated[Numbers, Numbers]


class Cell:
    types: i64  # mask of its fixed sprites
    first: u16  # handle of the first of those
    route_index: Annotated[int, "i2"]  # among the free cells, or -1


class Level:
    marks_at: i64  # where the regions of a state begin, in bytes
    verdicts_at: i64
    cells_at: i64
    timers_at: i64
    pool_at: i64
    scratch_at: i64
    block: i64  # pixels along a cell
    block_reciprocal: i64  # 2**40 / block, rounded up
    columns: i64
    rows: i64
    width: i64  # pixels
    height: i64
    type_count: i64
    counter_count: i64
    resource_count: i64
    ending_count: i64
    turn_count: i64
    pair_pass_count: i64
    edge_pass_count: i64
    fixed_count: i64
    free_cell_count: i64
    timer_capacity: i64
    fixed_types: i64  # mask of those with a fixed sprite
    ground_pairs: i64  # mask of those that can set a sprite on the ground without touching it
    resource_types: Annotated[list[int], "i8", MAX_RESOURCES]  # [resource_count]: type in a slot
    resource_limits: Annotated[list[int], "i8", MAX_RESOURCES]  # [resource_count]: most held
    turns: Annotated[list[int], "u1", MAX_TYPES]  # [turn_count]: types in the order of updates
    endings: Annotated[list[Ending], Ending, MAX_ENDINGS]  # [ending_count]
    pair_passes: Annotated[list[Pass], Pass, MAX_PASSES]  # [pair_pass_count], in running order
    edge_passes: Annotated[list[Pass], Pass, MAX_PASSES]  # [edge_pass_count], likewise
    rules: Annotated[list[Rule], Rule, MAX_RULES]  # by `Rule.number`
    kinds: Annotated[list[Kind], Kind, MAX_TYPES]  # [type_count]
    cells: Annotated[list[Cell], Cell, MAX_CELLS]  # [rows * columns]
    fixed_by_age: Annotated[list[int], "u2", MAX_SLOTS]  # [fixed_count]: handles, in ascending id
    fixed: Annotated[list[Sprite], Sprite, MAX_SLOTS]  # [1 + fixed_count], by handle
    # [free_cell_count, free_cell_count]: the action that begins a shortest path from one free cell
    # to another. A context ends with the part in use.
    routes: Annotated[list[int], "u1", MAX_ROUTE_CELLS * MAX_ROUTE_CELLS]


LEVEL = dtype_of(Level)
