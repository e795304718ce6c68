"""The file that keeps a comparison."""

import json
import shutil
from pathlib import Path

import pytest

import fml
from fml.games.registry import files_of, find_game
from support.comparisons import ONE, query
from support.paths import COMPARISON


@pytest.mark.parametrize(
    "name", ["keyhunt", *(pytest.param(it, marks=pytest.mark.slow) for it in ("lanterns", "duel"))]
)
def test_a_results_file_names_no_folder_and_needs_none(tmp_path, name):
    (old := tmp_path / "private").mkdir()
    path = find_game(name)
    game = old / "mine" if path.is_dir() else old / f"mine{path.suffix}"
    for file in files_of(path):
        target = game / file.name if path.is_dir() else old / file.name.replace(name, "mine")
        target.parent.mkdir(exist_ok=True)
        shutil.copy(file, target)
    first = fml.compare([game, "crates"], "random", **ONE, out=old / "a.sqlite").episodes
    content = (old / "a.sqlite").read_bytes()
    assert (b"private" in content, b"fml_engine" in content) == (False, False)
    new = old.rename(tmp_path / "moved")
    again = fml.compare([new / game.name, "crates"], "random", **ONE, out=new / "a.sqlite")
    assert again.episodes.equals(first)
    merged = fml.merge_comparisons([new / "a.sqlite"], tmp_path / "b.sqlite")
    shutil.rmtree(new)
    assert [merged.replay(it)[-1].tick for it in merged.episodes.id] == list(first.ticks)


def test_the_searches_that_played_are_stored(command):
    game = fml.load_game("CartPole-v1", max_ticks=3)
    moves = fml.play(game, fml.MCTS(calls=20)).algorithms
    found = fml.compare(game, ["mcts", "random"], calls=20, **ONE, out="a.sqlite")
    merged = fml.merge_comparisons(["a.sqlite"], "b.sqlite")
    assert sum(moves.values()) == 3
    assert json.loads(found.episodes.algorithms[0]) == json.loads(merged.episodes.algorithms[0])
    entrants = json.loads(command("compare", "b.sqlite", "--json").out)["entrants"]
    assert [it["algorithms"] for it in entrants] == [moves, None]


def cut(size):
    return lambda path: path.write_bytes(path.read_bytes()[:size])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        *((cut(size), "damaged") for size in (1, 100, 8192, -4096, -512, -1)),
        (lambda path: path.write_text("game,won\n" * 512), "not a comparison"),
        (lambda path: query(path, "PRAGMA application_id = 0"), "not a file that `fml compare`"),
        (lambda path: query(path, "PRAGMA user_version = 4"), "format 4.*upgrade fml"),
    ],
)
def test_other_files_are_refused_and_left_alone(tmp_path, spoil, message):
    spoil(path := Path(shutil.copy(COMPARISON, tmp_path)))
    content = path.read_bytes()
    for use in (fml.load_comparison, lambda out: fml.compare("keyhunt", "random", out=out)):
        with pytest.raises(fml.InputError, match=message):
            use(path)
    assert path.read_bytes() == content
