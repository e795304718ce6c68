"""Copies made in mid-episode, in every level of every reference game."""

import random
from typing import NamedTuple

import numpy as np
import pytest

import fml
from fml_engine.contract.compiled.header import KEEP_SEED
from fml_engine.contract.state import State
from support.episodes import digest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::fml_engine.vgdl.problems.VGDLWarning"),
]
TICKS = 120


class Episode(NamedTuple):
    """Random play that is cut in two. What follows the cut was played with no copy made."""

    state: State  # at the cut
    actions: list[str]
    future: list[tuple]
    name: str


def snapshot(state):
    seen = state.observe(hidden=True)
    facts = seen.tick, seen.score, seen.health, seen.resources, seen.outcome, seen.actions
    return seen.objects.tobytes(), digest(state), facts


def play(state, actions):
    snapshots = []
    for action in actions:
        state.step(action)
        snapshots.append(snapshot(state))
    return snapshots


def cut_episode(game, level):
    name = f"{game.name}, level {level}"
    rng = random.Random(name)
    seed = rng.randrange(2**31)
    state, actions, snapshots, action = game.reset(level, seed), [], [], "NIL"
    while len(actions) < TICKS and not state.header.done:
        if rng.random() > 0.4:
            action = rng.choice(["NIL", *state.observe().actions])
        actions.append(action)
        snapshots += play(state, [action])
    cut = rng.randint(len(actions) // 4, 3 * len(actions) // 4)
    state = game.reset(level, seed)
    play(state, actions[:cut])
    return Episode(state, actions[cut:], snapshots[cut:], name)


def check_copies_play_on_alike(episode):
    state, actions, future, name = episode
    assert play(state.copy(), actions) == future, name
    dirty = state.copy()
    dirty.buffer[:] = 0xA5
    stored = state.buffer[: state.header.used].copy()
    state.interface.copy(state.context, stored, dirty.buffer, KEEP_SEED)
    assert play(dirty, actions) == future, name


def check_a_reseeded_copy_differs_only_by_chance(episode):
    state, actions, future, name = episode
    twin = state.copy(seed=1)
    generator = twin.header.generator.tobytes()
    assert generator != state.header.generator.tobytes(), name
    assert snapshot(twin) == snapshot(state), name
    for action, expected in zip(actions, future, strict=True):
        if play(twin, [action]) != [expected]:
            assert twin.header.generator.tobytes() != generator, f"{name}: nothing was drawn"
            break
    restored = state.copy(seed=1)
    restored.header.generator = state.header.generator
    assert play(restored, actions) == future, name


def check_stepping_one_leaves_the_other(episode):
    state, actions, future, name = episode
    idle, moment = state.copy(), snapshot(state)
    play(state.copy(), actions[::-1])
    assert play(state, actions) == future, name
    assert snapshot(idle) == moment, name
    assert play(idle, actions) == future, name


def test_copies_are_exact_and_independent(reference_games):
    for game in map(fml.load_game, reference_games):
        for level in game.levels:
            context = game.reset(level).context.copy()
            episode = cut_episode(game, level)
            check_copies_play_on_alike(episode)
            check_a_reseeded_copy_differs_only_by_chance(episode)
            check_stepping_one_leaves_the_other(episode)
            assert np.array_equal(episode.state.context, context), episode.name
