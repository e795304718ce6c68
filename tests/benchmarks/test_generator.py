"""The generator of games in `benchmarks/`."""

import importlib
import json
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest

import fml
from fml.experiments.jobs import trials_for
from fml.games.registry import find_game
from fml_engine.contract.errors import InputError
from fml_engine.vgdl.classes import CLASSES
from fml_engine.vgdl.description import TERMINATIONS
from fml_engine.vgdl.effect_table import SIGNATURES

NO_REFERENCE = Path("absent")
ERRAND = """
    BasicGame
        SpriteSet
            exit > Door
            trap > Immovable
        LevelMapping
            x > exit
            t > trap
        InteractionSet
            avatar wall > stepBack
            avatar trap > killSprite
            exit avatar > killSprite scoreChange=1
        TerminationSet
            SpriteCounter stype=avatar limit=0 win=False
            SpriteCounter stype=exit limit=0 win=True
            Timeout limit=30 win=False
"""


@pytest.fixture(scope="module")
def generator():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
        names = ("composing", "games", "mutating", "script", "selection")
        return SimpleNamespace(**{it: importlib.import_module(f"generator.{it}") for it in names})


def composed_seeds(generator, count):
    return [seed for seed in range(count) if not generator.games.is_mutated(seed)]


def test_composed_games_use_the_whole_language(generator):
    used = set()
    for seed in range(400):
        draft = generator.composing.draft_game(Random(seed))
        rules = [line for _, block in draft.blocks for line in block]
        lines = [*rules, *draft.losses, *draft.wins, draft.timeout]
        used |= {
            it.word for it in (*draft.types.values(), *map(generator.script.Entry.parse, lines))
        }
    known = {*CLASSES, *(it.name for it in (*SIGNATURES, *TERMINATIONS))}
    assert used - {""} == known - {"killIfScoreNegative"}  # which GVGAI itself lacks


@pytest.mark.filterwarnings("error")
def test_a_seed_decides_a_valid_game_with_larger_test_levels(generator):
    seeds, digests = composed_seeds(generator, 30), set()
    for seed in seeds:
        generated = generator.games.generate(seed, NO_REFERENCE)
        assert generated == generator.games.generate(seed, NO_REFERENCE)
        digests.add(fml.parse_game(generated.rules, generated.levels).digest)
        sizes = [len(level) for level in generated.levels]
        assert len(sizes) == 5
        assert max(sizes[:3]) < min(sizes[3:])
    assert len(digests) == len(seeds)


def test_a_mutation_keeps_the_levels_and_no_name(generator):
    parent = find_game("keyhunt")
    script, levels = generator.mutating.mutate(Random(0), parent)
    original = generator.script.Script.read(parent)
    assert (script.sprites, script.rules) != (original.sprites, original.rules)
    assert levels[3] == parent.with_name("keyhunt_lvl3.txt").read_text()
    seen = fml.parse_game(script.text(Random(0)), levels).reset().observe()
    names = {seen.type_names[number] for number in seen.objects["type"]}
    assert not names & set(fml.load_game("keyhunt").reset().observe().type_names)


def test_a_game_that_is_only_renamed_is_not_kept(generator):
    parent = find_game("keyhunt")
    levels = [parent.with_name(f"keyhunt_lvl{k}.txt").read_text() for k in range(5)]
    renamed = fml.parse_game(generator.script.Script.read(parent).text(Random(0)), levels)
    assert generator.selection.rejection(renamed, parent) == "it plays like its parent"


def test_no_held_out_game_is_mutated(generator, shared):
    held_out = json.loads((shared / "vgdl" / "suites.json").read_text())["held-out-30"]
    parents = {path.stem for path in generator.mutating.parents(shared / "vgdl")}
    assert {"keyhunt", "zelda"} <= parents
    assert not parents & set(held_out)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("tA        xt", None),
        ("wAxwwwwwwwww", "random play wins"),
        ("tAw       xt", "the planner loses a test level"),
    ],
)
def test_a_game_is_kept_if_only_the_planner_wins(generator, row, expected):
    level = "\n".join(("t" * len(row), row, "t" * len(row))).replace("t", row[0])
    assert generator.selection.rejection(fml.parse_game(ERRAND, [level] * 5)) == expected


def test_games_are_selected_with_other_episodes_than_they_are_measured_with(generator):
    measured = {seed for _, seed in trials_for((3, 4), 10, seed=0)}
    assert not measured & set(generator.selection.EPISODE_SEEDS)


@pytest.mark.parametrize(
    "suite", ["generated-dev", pytest.param("generated-100", marks=pytest.mark.slow)]
)
def test_the_stored_games_have_not_changed(generator, shared, suite):
    selection = generator.selection
    digests = selection.kept()[suite]
    assert len(digests) == selection.SIZES[suite]
    for name, digest in digests.items():
        seed = int(name.removeprefix("generated-"))
        assert seed in selection.SEEDS[suite]
        assert generator.games.generate(seed, shared / "vgdl").game().digest == digest


def test_a_changed_game_is_refused(generator, monkeypatch):
    name = f"generated-{composed_seeds(generator, 10)[0]}"
    monkeypatch.setattr(generator.selection, "kept", lambda: {"generated-dev": {name: "other"}})
    with pytest.raises(InputError, match="no longer the game"):
        generator.selection.checked(name, NO_REFERENCE)


def test_written_files_hold_the_game_and_replace_nothing_unasked(generator, tmp_path):
    generated = generator.games.generate(composed_seeds(generator, 10)[0], NO_REFERENCE)
    path = generated.write(tmp_path, overwrite=False)
    assert fml.load_game(path).digest == generated.game().digest
    path.write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        generated.write(tmp_path, overwrite=False)
