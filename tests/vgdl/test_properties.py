"""What holds for any play of any game."""

import os
import random
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import fml
from fml_engine.contract.compiled.header import KEEP_SEED
from fml_engine.contract.observation import CATEGORIES, OBJECT
from fml_engine.vgdl.classes import CLASSES
from fml_engine.vgdl.kernels.codes import Effect
from fml_engine.vgdl.kernels.views import SCENE

plays = st.text("NULDRS", min_size=10, max_size=60)
starts = st.tuples(st.sampled_from([0, 1]), st.integers(0, 1000))


@pytest.fixture(scope="module")
def game(wasps):
    return fml.load_game(wasps)


def snapshot(board):
    seen = board.seen
    return seen.objects.tolist(), seen.tick, seen.score, seen.health, seen.resources, seen.outcome


@given(starts, plays, plays)
def test_a_copy_plays_on_alike_and_shares_nothing(game, watch, start, before, after):
    original = watch(game.reset(*start)).play(before)
    context, moment = original.state.context.copy(), snapshot(original)
    twin = watch(original.state.copy())
    assert twin.digest == original.digest
    future = [snapshot(twin.play(action)) for action in after]
    assert snapshot(original) == moment
    assert [snapshot(original.play(action)) for action in after] == future
    assert np.array_equal(original.state.context, context)


@given(starts, plays, plays)
def test_the_bytes_used_hold_the_whole_state(game, watch, start, before, after):
    original = watch(game.reset(*start)).play(before)
    state, stored, restored = original.state, original.state.copy(), original.state.copy()
    stored.buffer = state.buffer[: state.header.used].copy()
    assert (watch(stored).digest, snapshot(watch(stored))) == (original.digest, snapshot(original))
    restored.buffer[:] = 0xA5
    state.interface.copy(state.context, stored.buffer, restored.buffer, KEEP_SEED)
    assert snapshot(watch(restored).play(after)) == snapshot(original.play(after))


def test_a_reseeded_copy_is_the_same_position_with_another_future(game, watch):
    state = game.reset()
    twins = [watch(state.copy(seed=seed)) for seed in range(5)]
    assert {twin.digest for twin in twins} == {watch(state).digest}
    assert len({twin.play("N" * 30).digest for twin in twins}) == 5


def test_the_hash_tells_positions_apart_but_not_ticks(board):
    def digest(actions):
        rules = "x avatar > killSprite; b avatar > bounceForward"
        return board("xA.b./.....", "x > Immovable; b > Passive", rules).play(actions).digest

    assert digest("") == digest("N") == digest("RL") == digest("DRUL")
    assert len({digest(actions) for actions in ("", "R", "D", "LR", "RRLL")}) == 5


@given(starts, plays)
def test_describe_and_the_header_agree_with_observe(game, watch, start, actions):
    board = watch(game.reset(*start)).play(actions)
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


def test_threads_share_a_game(wasps, watch):
    def play(game, seed):
        return snapshot(watch(game.reset(seed % 2, seed)).play("RDSLUN" * 20))

    shared, private = fml.load_game(wasps), fml.load_game(wasps)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(play, [shared] * 16, range(16)))
    assert together == [play(private, seed) for seed in range(16)]


def test_uncompiled_kernels_play_the_same(wasps):
    script = (
        "import fml, sys\n"
        "state = fml.load_game(sys.argv[1]).reset(seed=3)\n"
        "for action in ['RIGHT', 'USE', 'DOWN', 'NIL', 'RIGHT'] * 12:\n"
        "    state.step(action)\n"
        "    seen = state.observe()\n"
        "    print(seen.score, seen.health, seen.resources, seen.objects.tolist())\n"
        "print(state.interface.hash(state.context, state.buffer))\n"
    )
    compiled, uncompiled = (
        subprocess.check_output(
            [sys.executable, "-c", script, wasps], env=os.environ | {"NUMBA_DISABLE_JIT": off}
        )
        for off in "01"
    )
    assert compiled == uncompiled


WORDS = [*CLASSES, *Effect.__members__, "EOS", "TIME", ">", "wasp", "avatar", "pest", "grass", ""]
KEYS = ["stype", "speed", "cooldown", "limit", "timer", "wMult", "repeat", "prob", "physicstype"]
VALUES = ["0", "-1", "3", "0.01", "99", "400000000", "True", "CONT", "wasp", "avatar", "pest", ""]


def mutate(text, chance):
    lines = [line.split(" ") for line in text.split("\n")]
    for _ in range(chance.randint(1, 3)):
        line = chance.choice(lines)
        place = chance.randrange(len(line))
        match chance.randrange(6):
            case 0:
                lines.remove(line)
            case 1:
                lines.insert(lines.index(line), list(line))
            case 2:
                line[place] = chance.choice(WORDS)
            case 3 if ">" in line[:-1]:
                after = line.index(">") + 1
                names = CLASSES if line[after] in CLASSES else Effect.__members__
                line[after:] = chance.choice(list(names)), f"stype={chance.choice(WORDS[-5:-1])}"
            case _:
                line.append(f"{chance.choice(KEYS)}={chance.choice(VALUES)}")
    return "\n".join(map(" ".join, lines))


@pytest.mark.filterwarnings("ignore::fml_engine.vgdl.source.VGDLWarning")
@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 2**32))
def test_a_mutated_game_plays_or_is_refused(wasps, write_game, watch, seed):
    chance = random.Random(seed)
    level = wasps.with_name("wasps_lvl1.txt").read_text()
    path = write_game(mutate(wasps.read_text(), chance), level)
    try:
        board = watch(fml.load_game(path).reset(seed=seed))
        context = board.state.context.copy()
        board.play(chance.choices("NULDRS", k=60))
    except fml.InputError as error:
        message = str(error)
    else:
        assert np.array_equal(board.state.context, context)
        assert np.all(np.diff(board.seen.objects["id"]) > 0)
        return
    assert message.startswith(str(path.parent))
    assert "\n" not in message
