import re
from pathlib import Path

import pytest

import fml
from fml_engine.vgdl.checking import find_problems
from fml_engine.vgdl.classes import CLASSES
from fml_engine.vgdl.description import ROOT, TERMINATIONS
from fml_engine.vgdl.effect_table import SIGNATURES
from support import paths

BROKEN = """BasicGame
  SpriteSet
    coin > Immovible speed=fast
    nest > SpawnPoint stype=bee
    bee > Chaser
    unused > Missile cooldown=x
  LevelMapping
    c > coin nest
   n > nst
  InteractionSet
    coins avatar > explode
    avatar wall > stepBack scorChange=1
  TerminationSet
    SpriteCounter win=maybe
"""


def test_checking_finds_every_problem(tmp_path):
    for name, text in {"g": BROKEN, "g_lvl0": "Acn\nw?w", "g_lvl1": "cc"}.items():
        (tmp_path / f"{name}.txt").write_text(text)
    problems = find_problems(tmp_path / "g.txt")
    found = " ".join(f"{Path(it.file).stem}:{it.line}{it.severity[0]}" for it in problems)
    assert (
        found == "g:3e g:3e g:5e g:6w g:9e g:9e g:11e g:11e g:12w g:14e g:14e g_lvl0:2w g_lvl1:1e"
    )
    assert all(it.suggestion for it in problems)


def test_a_game_can_be_given_as_strings():
    rules = "BasicGame\n  SpriteSet"
    game = fml.parse_game(rules, ["wA", "\n    www\n    wA \n    "], name="stroll")
    assert (game.name, game.levels) == ("stroll", (0, 1))
    assert game.reset(1).to_text() == "# # #\n# @\n@ avatar  # wall\ntick 0  score 0"
    with pytest.raises(fml.InputError, match="<game level 1>:1: the level has no avatar"):
        fml.parse_game(rules, ["A", "w"])
    with pytest.raises(fml.InputError, match="give a list"):
        fml.parse_game(rules, "A")


def test_the_docs_name_every_class_effect_and_parameter():
    page = (paths.ROOT / "docs/vgdl.md").read_text()
    names = {*CLASSES, *ROOT, *(it.name for it in (*SIGNATURES, *TERMINATIONS))}
    names.update(*(it.schema for it in (*CLASSES.values(), *SIGNATURES.values())))
    names.update(*TERMINATIONS.values())
    assert names - set(re.findall(r"`(\w+)[`=]", page)) == set()
