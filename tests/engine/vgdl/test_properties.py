"""What holds for any play of any game."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fml
from fml_engine.contract.board import OBJECT
from fml_engine.contract.compiled.header import KEEP_SEED
from fml_engine.contract.observation import CATEGORIES
from fml_engine.vgdl.kernels.views import SCENE
from support.paths import WASPS
from support.vgdl import Board

plays = st.text("NULDRS", min_size=10, max_size=60)
starts = st.tuples(st.sampled_from([0, 1]), st.integers(0, 1000))


@pytest.fixture(scope="module")
def game():
    return fml.load_game(WASPS)


def snapshot(board):
    seen = board.seen
    return seen.objects.tolist(), seen.tick, seen.score, seen.health, seen.resources, seen.outcome


@given(starts, plays, plays)
def test_a_copy_plays_on_alike_and_shares_nothing(game, start, before, after):
    original = Board(game.reset(*start)).play(before)
    context, moment = original.state.context.copy(), snapshot(original)
    twin = Board(original.state.copy())
    assert twin.digest == original.digest
    future = [snapshot(twin.play(action)) for action in after]
    assert snapshot(original) == moment
    assert [snapshot(original.play(action)) for action in after] == future
    assert np.array_equal(original.state.context, context)


@given(starts, plays, plays)
def test_the_bytes_used_hold_the_whole_state(game, start, before, after):
    original = Board(game.reset(*start)).play(before)
    state, stored, restored = original.state, original.state.copy(), original.state.copy()
    stored.buffer = state.buffer[: state.header.used].copy()
    assert (Board(stored).digest, snapshot(Board(stored))) == (original.digest, snapshot(original))
    restored.buffer[:] = 0xA5
    state.interface.copy(state.context, stored.buffer, restored.buffer, KEEP_SEED)
    assert snapshot(Board(restored).play(after)) == snapshot(original.play(after))


def test_a_reseeded_copy_is_the_same_position_with_another_future(game):
    state = game.reset()
    twins = [Board(state.copy(seed=seed)) for seed in range(5)]
    assert {twin.digest for twin in twins} == {Board(state).digest}
    assert len({twin.play("N" * 30).digest for twin in twins}) == 5


def test_the_hash_tells_positions_apart_but_not_ticks(board):
    def digest(actions):
        rules = "x avatar > killSprite; b avatar > bounceForward"
        return board("xA.b./.....", "x > Immovable; b > Passive", rules).play(actions).digest

    assert digest("") == digest("N") == digest("RL") == digest("DRUL")
    assert len({digest(actions) for actions in ("", "R", "D", "LR", "RRLL")}) == 5


@given(starts, plays)
def test_describe_and_the_header_agree_with_observe(game, start, actions):
    board = Board(game.reset(*start)).play(actions)
    seen, facts, header = board.state.observe(), board.facts, board.state.header
    block, columns = seen.block_size, seen.width // seen.block_size
    placed = Counter(
        (stype, (y + h // 2) // block * columns + (x + w // 2) // block)
        for stype, x, y, w, h in seen.objects[["type", "x", "y", "w", "h"]].tolist()
        if 0 <= x + w // 2 < seen.width and 0 <= y + h // 2 < seen.height
    )
    assert Counter(facts.sprites[: facts.sprite_count].tolist()) == placed
    assert (facts.columns, facts.rows, facts.health) == (columns, seen.height // block, seen.health)
    assert tuple(CATEGORIES[c] for c in facts.categories[: facts.type_count]) == seen.categories
    held = zip(seen.type_names, facts.resources, strict=False)
    assert {name: amount for name, amount in held if amount} == seen.resources
    avatars = [cell for stype, cell in placed if seen.categories[stype] == "avatar"]
    assert [header.avatar_cell] == (avatars or [-1])
    assert (header.tick, header.score, header.done) == (seen.tick, seen.score, seen.done)
    assert np.all(np.diff(board.seen.objects["id"]) > 0)


def test_kernels_lay_out_objects_as_the_contract_does():
    assert SCENE["objects"].base.descr == OBJECT.descr


def test_threads_share_a_game():
    def play(game, seed):
        return snapshot(Board(game.reset(seed % 2, seed)).play("RDSLUN" * 20))

    shared, private = fml.load_game(WASPS), fml.load_game(WASPS)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(play, [shared] * 16, range(16)))
    assert together == [play(private, seed) for seed in range(16)]
