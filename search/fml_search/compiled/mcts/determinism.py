"""Tests that classify the world: is it deterministic, and is it a puzzle?

It counts as deterministic (Soemers et al., 2016) if it has no NPC, and `_TRIALS` random sequences
of `_LENGTH` actions each end in the same state `_REPEATS` times.
"""

from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.jit import Bytes, kernel
from fml_search.compiled.mcts.constants import NPC
from fml_search.compiled.mcts.memory import SearchMemory, States
from fml_search.compiled.search import (
    NIL,
    Model,
    action_count,
    advance,
    calls_left,
    fork,
    legal_action,
    may_iterate,
    random_action,
    read_facts,
)

_TRIALS, _LENGTH, _REPEATS = 5, 5, 3
_RUN_UP = 2


@kernel
def detect_determinism(model: Model, memory: SearchMemory, states: States) -> None:
    """Run the trials that are due. They leave a move 15 calls, and go on in the next one."""
    had_passed = memory.passed_trials == _TRIALS
    if memory.settings.graph_search and had_passed and _has_npc(model, states.root):
        memory.passed_trials = -1  # without tree reuse, nothing else would notice
    while 0 <= memory.passed_trials < _TRIALS and may_iterate(model.search):
        if calls_left(model.search) < 2 * _LENGTH * _REPEATS:
            break
        repeats = not _has_npc(model, states.root) and _repeats(model, memory, states)
        memory.passed_trials = memory.passed_trials + 1 if repeats else -1
    memory.deterministic = memory.passed_trials == _TRIALS


@kernel
def _repeats(model: Model, memory: SearchMemory, states: States) -> bool:
    """Run one trial, and tell whether it passed."""
    digest, edges = 0, memory.path.edges
    for repeat in range(_REPEATS):
        fork(model, states.root, states.work)
        for step in range(_LENGTH):
            if not repeat:
                edges[step].action = random_action(model.search, header_of(states.work))
            advance(model, states.work, edges[step].action)
        if repeat and digest != model.hash(model.context, states.work):
            return False
        digest = model.hash(model.context, states.work)
    return not _has_npc(model, states.work)


@kernel
def _has_npc(model: Model, state: Bytes) -> bool:
    facts, present = model.search.facts, False
    read_facts(model, state, True)
    for stype in range(facts.type_count):
        present |= facts.categories[stype] == NPC and facts.counts[stype] > 0
    return present


@kernel
def is_puzzle(model: Model, memory: SearchMemory, states: States) -> bool:
    """Is the world deterministic, with an avatar that has no momentum?"""
    if not memory.deterministic or memory.not_a_puzzle:
        return False
    if not memory.momentum_tested:
        if calls_left(model.search) <= (_RUN_UP + 2) * action_count(header_of(states.root)):
            return False
        memory.momentum_tested, memory.not_a_puzzle = True, _glides(model, states)
    return not memory.not_a_puzzle


@kernel
def _glides(model: Model, states: States) -> bool:
    """Does the avatar, after some action, go on by itself and not by whole cells?"""
    root, work, avatar = header_of(states.root), states.work, model.search.facts.avatar
    for index in range(action_count(root)):
        fork(model, states.root, work)
        for _ in range(_RUN_UP):
            advance(model, work, legal_action(root, index))
        advance(model, work, NIL)
        read_facts(model, work, True)
        x, y = avatar.x, avatar.y
        advance(model, work, NIL)
        read_facts(model, work, True)
        if not header_of(work).done and (abs(avatar.x - x) + abs(avatar.y - y)) % 1 > 0:
            return True
    return False
