"""What a value search keeps from move to move. Values are discounted returns."""

from typing import Annotated, NamedTuple

from fml_engine.contract.compiled.facts import MAX_VALUES
from fml_engine.contract.compiled.header import MAX_ACTIONS
from fml_engine.contract.compiled.jit import dtype_of, f64, flag, i32, i64
from fml_search.compiled.search import Array

MAX_LENGTH = 512  # of a rollout, in ticks
END = -1  # in place of a node, once the episode has ended
TABLE, INCUMBENT, CHALLENGER = -1, 0, 1  # policies: the table's greedy one, and two linear ones


class SensorStats:
    """The statistics of one observed value, over all simulated steps."""

    last: f64  # its latest value
    low: f64
    high: f64
    average: f64
    variance: f64
    change: f64  # the mean absolute change in a step
    continuous: flag  # it has been seen between whole numbers
    width: f64  # of its bins; 0 while its values are told apart exactly


class Node:
    """A state of the table."""

    key: i64  # the hash of the state, or of its bins
    legal: i64  # a bit for each action
    value: f64  # V
    bonus: f64  # the exploration value: 1 with an untried action, less the further one is


class Edge:
    """A state and an action."""

    tries: i32
    samples: i32  # the tries whose successor was kept
    first: i32  # its first `Successor`, or `END`
    reward: f64  # the mean
    value: f64  # Q
    bonus: f64


class Successor:
    node: i32  # or `END`
    count: i32
    following: i32  # the edge's next `Successor`, or `END`


class Table:
    nodes: i64  # in use
    successors: i64
    untried: i64  # legal pairs of a state and an action
    counted: i64  # steps in `missing_mass`
    missing_mass: f64  # the share of recent steps, exploration aside, whose pair was untried
    swept: i64  # the node that was backed up last
    unswept: i64  # successors that are due to be read
    has_bins: flag


class Plan:
    """A sequence of actions from the root, and what its last rollout gave."""

    length: i32
    survived: i32  # ticks that the rollout went on for, beyond the plan too
    ended: flag
    value: f64  # its discounted return
    novelty: f64  # the mean over the rollout's steps
    actions: Annotated[list[int], "u1", MAX_LENGTH]  # [tick]


class FirstAction:
    """Statistics of this move."""

    rollouts: i64
    value: f64  # of the best of them; after the move, as the search ranks the action
    rounds: i64  # in which every first action was tried before the rest of the plan
    total: f64  # of its values in those


class ValueState:
    """All that the search keeps, apart from the table's arrays."""

    sensor_count: i64
    action_count: i64
    discount: f64
    calls: i64  # about what a move has
    steps: i64  # simulated in this episode
    next_binning: i64  # the step at which the bins are next fitted to the sensors
    reward_rate: f64  # the recent mean reward of steps that end nothing
    gaining: f64  # the share of those whose reward was positive
    losing: f64  # or negative
    danger: f64  # the share of recent plans that met a harmful ending
    cautious: flag  # that share is high
    horizon: i64  # the least length of a plan
    trusted: flag  # the table covers what plans reach
    root: i64  # its node
    exact_root: i64  # with bins, a node for the root alone; else `root`
    seed: i64  # under which the plan's value was found
    noise: f64  # by how much a plan's value differs between seeds
    confirmations: i64  # which have measured that
    wins: f64  # the share of its recent comparisons with a policy that the plan won
    evolution_credit: f64  # calls that evolution may use before exploration has its turn
    explorations: i64
    rounds: i64  # since the plan last improved beyond doubt
    table: Annotated[Table, Table]
    plan: Annotated[Plan, Plan]
    trial: Annotated[Plan, Plan]
    policy_rollout: Annotated[Plan, Plan]  # the last one of the incumbent, or of the table's policy
    policy_seed: i64  # its seed
    # [INCUMBENT or CHALLENGER, action, sensor]
    weights: Annotated[list[list[list[float]]], "f4", 2, MAX_ACTIONS, MAX_VALUES + 1]  # bias last
    path: Annotated[list[int], "i4", MAX_LENGTH]  # [tick], the nodes of the last rollout
    first_actions: Annotated[list[FirstAction], FirstAction, MAX_ACTIONS]  # [action]
    sensors: Annotated[list[SensorStats], SensorStats, MAX_VALUES]  # [sensor]


VALUE_STATE, NODE, EDGE, SUCCESSOR = map(dtype_of, (ValueState, Node, Edge, Successor))


class Memory(NamedTuple):
    search: ValueState
    slots: Array  # [2 * nodes], a hash table of node numbers plus 1; a power of two
    nodes: Array  # [nodes] of `Node`
    edges: Array  # [nodes, actions] of `Edge`
    successors: Array  # [capacity] of `Successor`, in linked lists
