"""True and learned states behave alike."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fml
from fml_engine.contract.compiled.facts import FACTS
from fml_engine.contract.observation import ACTIONS, CATEGORIES
from support.episodes import digest, everything, sprites, state_of


@pytest.fixture(scope="module", params=["keyhunt", "crates", "gallery"])
def name(request):
    return request.param


@pytest.fixture(scope="module", params=["true", "learned"])
def start(request, name, fitted):
    game, model = fitted(name)
    if request.param == "true":
        return lambda: game.reset(3, 1)
    return lambda: model.start(game.reset(3, 1).observe())


actions = st.lists(st.sampled_from(ACTIONS), max_size=25)


@given(first=actions, then=actions)
def test_a_copy_plays_on_alike_and_shares_nothing(start, first, then):
    state = start()
    for action in first:
        state.step(action)
    twin, before = state.copy(), everything(state.observe())
    for action in then:
        twin.step(action)
    assert everything(state.observe()) == before
    for action in then:
        state.step(action)
    assert everything(state.observe()) == everything(twin.observe())
    assert digest(state) == digest(twin)


def test_the_bytes_used_are_the_whole_state(start):
    state = start()
    state.step("LEFT")
    twin = state.copy()
    twin.buffer[state.header.used :] = 255
    for action in ["USE", "RIGHT", "DOWN", "NIL"] * 5:
        state.step(action)
        twin.step(action)
    assert everything(twin.observe()) == everything(state.observe())


def test_a_seed_draws_another_future_only_where_there_is_chance(start, name):
    futures = set()
    for seed in range(6):
        twin = start().copy(seed=seed)
        assert digest(twin) == digest(start())
        for _ in range(12):
            twin.step("NIL")
        futures.add(str(sprites(twin.observe())))
    assert (len(futures) > 1) == (name == "gallery")


def test_header_hash_and_facts_agree_with_the_observation(start):
    state, rng, digests = start(), random.Random(0), {}
    buffer = np.zeros(FACTS.itemsize, np.uint8)
    for _ in range(40):
        seen, header = state.observe(), state.header
        if seen.done:
            break
        block, columns = seen.block_size, seen.width // seen.block_size
        rows = seen.objects[["type", "x", "y"]].tolist()
        cells = [(kind, y // block * columns + x // block) for kind, x, y in rows]
        assert (header.tick, header.score) == (seen.tick, seen.score)
        assert tuple(ACTIONS[a] for a in header.actions[: header.action_count]) == seen.actions
        assert [header.avatar_cell] == [c for k, c in cells if seen.categories[k] == "avatar"]

        state.interface.describe(state.context, state.buffer, buffer)
        facts = buffer.view(FACTS)[0]
        assert Counter(facts.sprites[: facts.sprite_count].tolist()) == Counter(cells)
        assert [CATEGORIES[c] for c in facts.categories[: facts.type_count]] == [*seen.categories]
        held = zip(seen.type_names, facts.resources, strict=False)
        assert {kind: count for kind, count in held if count} == seen.resources

        assert digests.setdefault(digest(state), state_of(seen)) == state_of(seen)
        state.step(rng.choice(seen.actions))
    assert len(digests) > 1


def test_an_unknown_action_is_refused_and_changes_nothing(start):
    state = start()
    with pytest.raises(fml.InputError, match="unknown action 'left'; did you mean 'LEFT'"):
        state.step("left")
    assert state.observe().tick == 0


def test_an_action_that_the_avatar_lacks_is_nil(start, name):
    state = start()
    state.step("UP" if name == "gallery" else "USE")
    assert state.observe().last_action == "NIL"


def test_an_ended_state_stays(fitted):
    game, model = fitted("keyhunt")
    state = game.reset(3)
    while not state.observe().done:
        state.step("NIL")
    for ended in (state, model.start(state.observe())):
        before = everything(ended.observe())
        ended.step("RIGHT")
        assert everything(ended.observe()) == before
        assert ended.observe().outcome == "loss"
