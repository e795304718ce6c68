"""A mutated game or level plays, or is refused with a message that names its file."""

import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import fml
from fml_engine import games
from fml_engine.vgdl.classes import CLASSES
from fml_engine.vgdl.effect_table import SIGNATURES
from fml_engine.vgdl.kernels.codes import Effect, Termination

pytestmark = pytest.mark.filterwarnings("ignore::fml_engine.vgdl.source.VGDLWarning")

OWN_GAMES = [
    Path(__file__).with_name("wasps.txt"),
    *sorted(path for path in Path(games.__file__).parent.glob("*.txt") if "_lvl" not in path.stem),
]
EFFECTS = {effect.name: SIGNATURES[effect].schema for effect in Effect}
SCHEMAS = {name: sprite_class.schema for name, sprite_class in CLASSES.items()} | EFFECTS
WORDS = [*SCHEMAS, *Termination.__members__, "EOS", "TIME", ">", ""]
VALUES = ["0", "-1", "3", "0.01", "99", "400000000", "nan", "True", "CONT", "LEFT", "undoAll", ""]


def mutate_rules(text, names, chance):
    lines = [line.split(" ") for line in text.split("\n")]
    for _ in range(chance.randint(1, 3)):
        line = chance.choice(lines)
        known = next((word for word in line if word in SCHEMAS), None)
        match chance.randrange(6):
            case 0:
                lines.remove(line)
            case 1:
                lines.insert(lines.index(line), list(line))
            case 2:
                line[chance.randrange(len(line))] = chance.choice(chance.choice([WORDS, names]))
            case 3 if known:
                other = chance.choice(list(CLASSES if known in CLASSES else EFFECTS))
                line[line.index(known) :] = other, f"stype={chance.choice(names)}"
            case _:
                key = chance.choice(list(SCHEMAS[known or "Missile"]))
                line.append(f"{key}={chance.choice([*VALUES, chance.choice(names)])}")
    return "\n".join(map(" ".join, lines))


def mutate_level(text, chance):
    pieces = list(text)
    for _ in range(chance.randint(1, 20)):
        piece = chance.choice([chance.choice(text), chance.choice("A?é\t \n")])
        pieces[chance.randrange(len(pieces))] = piece * chance.choice([0, 1, 1, 1, 1, 2, 40])
    return "".join(pieces)


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(OWN_GAMES), st.integers(0, 2**32))
def test_a_mutated_game_plays_or_is_refused(write_game, watch, original, seed):
    chance = random.Random(seed)
    text, level = original.read_text(), original.with_stem(f"{original.stem}_lvl1").read_text()
    if chance.random() < 0.8:
        names = [line.split()[0] for line in text.splitlines() if ">" in line]
        text = mutate_rules(text, [name for name in names if len(name) > 1], chance)
    else:
        level = mutate_level(level, chance)
    path = write_game(text, level)
    try:
        board = watch(fml.load_game(path).reset(seed=seed))
        context = board.state.context.copy()
        board.play(chance.choices("NULDRS", k=60))
    except fml.InputError as error:
        problems = str(error).splitlines()
    else:
        assert np.array_equal(board.state.context, context)
        assert np.all(np.diff(board.seen.objects["id"]) > 0)
        return
    assert problems
    assert all(problem.startswith(str(path.parent)) for problem in problems)
