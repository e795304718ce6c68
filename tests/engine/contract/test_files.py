import os

import pytest

import fml
from fml.experiments.plan import make_plan
from fml.games.registry import files_of, find_game
from fml_engine.contract.files import file_name, without_folders, write_atomically


def test_the_whole_content_is_on_disk_before_it_is_synced(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append(os.fstat(file).st_size))
    write_atomically(tmp_path / "small", b"abc")
    assert synced == [3]


@pytest.mark.parametrize(
    "name", ["../x", "/x", "..", ".", "a\\..\\b", "C:x", "~", "a\0", "é" * 300]
)
def test_a_name_is_one_part_of_a_path(name, tmp_path):
    (tmp_path / file_name(name)).mkdir()
    assert [it.name for it in tmp_path.iterdir()] == [file_name(name)]
    assert file_name(name) not in (name, file_name(f"{name}/"), file_name(name + "\\"))
    rules, level = (it.read_text() for it in files_of(find_game("crates"))[:2])
    game = fml.parse_game(rules, [level] * 2, name=name)
    plan = make_plan(game, "rhea", "tree", None, 1, 0, 5, None, tmp_path)
    assert plan.game_plans[0].models[0].file.parent == tmp_path


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("/home/a b/m.fml", "m.fml"),
        (r"a:B,w=C:\Users\me\w.npy,v=/v/w,u=rel/u", "a:B,w=w.npy,v=w,u=rel/u"),
        ("OSError: no file '/home/me/w' in 1 / 2 / 3", "OSError: no file 'w' in 1 / 2 / 3"),
    ],
)
def test_folders_are_cut_from_absolute_paths(text, short):
    assert without_folders(text) == short
