"""Files stored by earlier versions keep opening. The fixtures are never regenerated."""

import json
import shutil
import sqlite3
import warnings
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from msgspec.msgpack import encode

import fml
from fml.agents.hyper import tuned
from fml.games.registry import find_game
from fml.models import storage
from fml.models.representations import STORED
from fml.results import learning, run, schema
from fml.results.costs import Cost
from fml.results.learning import read_learning
from fml.results.run import read_results
from fml.results.store import open_store
from fml_datasets import folder as dataset_folder
from fml_datasets.cards import REPLAY_VERSION, read_cards, read_replays
from support.comparisons import query
from support.episodes import places
from support.paths import COMPARISON, FIXTURES

MODELS = sorted(FIXTURES.glob("*.fml"))


def description_of(model_file):
    with zipfile.ZipFile(model_file) as archive:
        return json.loads(archive.read("model.json"))


def test_the_present_version_of_every_format_has_a_fixture():
    names = [
        f"dataset-{dataset_folder.VERSION}",
        f"model-{storage.VERSION}.fml",
        f"results-{run.VERSION}.json",
        f"comparison-{schema.VERSION}.sqlite",
        f"learning-{learning.VERSION}.json",
        f"hyper-agent-{tuned.VERSION}.json",
        f"replays-{REPLAY_VERSION}.jsonl",
    ]
    assert [name for name in names if not (FIXTURES / name).exists()] == []
    kept = {(it["sensors"], it["sensors_version"]) for it in map(description_of, MODELS)}
    assert {(it.name, it.version) for it in STORED} <= kept


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_a_stored_model_opens_whole_and_is_not_refitted_once_saved_again(path, tmp_path):
    stored = description_of(path)
    with zipfile.ZipFile(path) as archive:
        frames = sum(len(pd.read_parquet(archive.open(it))) for it in stored["transitions"])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = fml.load_model(path)
    is_old = stored["sensors_version"] < {it.name: it.version for it in STORED}[stored["sensors"]]
    assert any("older sensors" in str(it.message) for it in caught) == is_old
    assert model.learner == stored["learner"]
    assert len(model.data_) + len(model.data_.episodes) == frames

    model.save(tmp_path / "again.fml")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        again = fml.load_model(tmp_path / "again.fml")
    assert (again.settings, str(again.explain())) == (model.settings, str(model.explain()))


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.sqlite")), ids=lambda path: path.stem)
def test_a_stored_comparison_opens_whole_and_is_left_as_it_is(path, tmp_path):
    copy = Path(shutil.copy(path, tmp_path))
    episodes = fml.load_comparison(copy).episodes
    assert copy.read_bytes() == path.read_bytes()
    stored = query(copy, "SELECT id, seed, score FROM episodes")
    assert sorted(zip(episodes.id, episodes.seed, episodes.score, strict=True)) == sorted(stored)


def test_dataset_version_1():
    data = fml.load_dataset(FIXTURES / "dataset-1")
    table = data.to_frame()
    assert (len(data), data.levels, data.games) == (300, (0, 1, 2), ("keyhunt",))
    assert (len(data.episodes), table["reward"].sum(), table["terminated"].sum()) == (6, 310, 5)
    assert places(next(data.episodes[0].observations()), "avatar") == [(24, 24)]


@pytest.mark.filterwarnings("ignore:.*older sensors", "ignore:the model was fitted on levels")
def test_model_version_1():
    model = fml.load_model(FIXTURES / "model-1.fml")
    assert len(model.data_) == 300
    assert fml.evaluate(model, model.data_).exact.model.value > 0.95


def test_results_version_1():
    results = read_results(FIXTURES / "results-1.json")
    assert (results.settings.game, results.settings.calls) == ("keyhunt", 50)
    assert [len(played) for played in results.played.values()] == [1, 1, 1]
    assert results.summary.agents["random"].mean_score == results.played["random"][0].score
    assert results.summary.evaluation.transitions == 3000


def test_dataset_and_model_of_values_version_1():
    data, model = (
        load(FIXTURES / name)
        for load, name in ((fml.load_dataset, "values-1"), (fml.load_model, "values-1.fml"))
    )
    assert (len(data), data.to_frame().equals(model.data_.to_frame())) == (200, True)
    assert model.start({"s0": 6}).predict("2").score == 10


def test_model_of_a_grid_version_1():
    model = fml.load_model(FIXTURES / "grid-1.fml")
    blinker = fml.Observation(grid=[[0, 0, 0], [1, 1, 1], [0, 0, 0]])
    assert model.start(blinker).predict("0").grid.tolist() == [[0, 1, 0]] * 3


@pytest.mark.filterwarnings("ignore:the model was fitted on episodes")
def test_model_of_a_grid_version_1_with_sensors_version_2():
    model = fml.load_model(FIXTURES / "grid-2.fml")
    assert fml.evaluate(model, model.data_).exact.model.value == 1


@pytest.mark.filterwarnings("ignore:the model was fitted on levels")
@pytest.mark.parametrize("learner", ["tree", "rules", "knowledge-base", "bayes"])
def test_model_of_objects_version_1_with_sensors_version_3_is_refitted(learner):
    with pytest.warns(UserWarning, match="older sensors"):
        model = fml.load_model(FIXTURES / f"objects-1-{learner}.fml")
    assert (model.learner, fml.evaluate(model, model.data_).exact.model.value) == (learner, 1)


@pytest.mark.filterwarnings("error", "ignore:the model was fitted on levels")
@pytest.mark.parametrize("learner", ["tree", "rules", "knowledge-base", "bayes"])
def test_model_of_objects_version_1_with_sensors_version_4(learner):
    """Raising a representation's version refits these with a warning, and calls for new ones."""
    model = fml.load_model(FIXTURES / f"objects-2-{learner}.fml")
    assert (model.learner, fml.evaluate(model, model.data_).exact.model.value) == (learner, 1)


def test_comparison_version_1_with_its_optional_tables():
    found = fml.load_comparison(FIXTURES / "comparison-1-gdl.sqlite")
    assert found.episodes.score.tolist() == [100, 100, 0, 0, 0, 0]
    assert [it.illegal_moves for it in found.summary.entrants] == [None, 0, None]


def test_results_version_2():
    results = read_results(FIXTURES / "results-2.json")
    assert (results.version, len(results.settings.fml_code)) == (2, 16)
    (played,) = results.played["true"]
    assert sum(played.algorithms.values()) == played.ticks == 5
    assert results.summary.agents["true"].algorithms == played.algorithms


def test_comparison_version_2_holds_its_game_and_the_searches_that_played():
    found = fml.load_comparison(FIXTURES / "comparison-2.sqlite")
    assert found.summary.games == ["mine", "CartPole-v1"]
    assert [len(found.replay(it)) - 1 for it in found.episodes.id] == list(found.episodes.ticks)
    moves = found.episodes.query("game == 'CartPole-v1' and agent == 'mcts'").ticks.sum()
    assert [sum((it.algorithms or {}).values()) for it in found.summary.entrants] == [moves, 0]


def test_comparison_version_3_holds_calibration_size_and_fitting_time():
    tree, rules = fml.load_comparison(FIXTURES / "comparison-3.sqlite").summary.entrants
    assert 0 < tree.accuracy.calibration_error < tree.accuracy.brier < 1
    assert tree.cost.size != rules.cost.size
    assert 0 < rules.cost.fit_seconds < 60


def test_comparison_version_2_is_upgraded_when_it_is_extended(tmp_path):
    path = Path(shutil.copy(FIXTURES / "comparison-2.sqlite", tmp_path))
    old = fml.load_comparison(path).episodes
    with open_store(path, create=True) as store:
        store.add_cost("digest", "{}", Cost(7, 0.5))
    assert query(path, "PRAGMA user_version") == [(3,)]
    merged = fml.merge_comparisons([FIXTURES / "comparison-2.sqlite", path], tmp_path / "b.sqlite")
    for found in (fml.load_comparison(path), merged):
        assert found.episodes.drop(columns="id").equals(old.drop(columns="id"))
        assert found.costs == {("digest", "{}"): Cost(7, 0.5)}


@pytest.mark.parametrize("edit", ["size = NULL", "size = -1", "fit_seconds = 'x'"])
def test_an_edited_comparison_version_3_is_refused(edit, tmp_path):
    query(
        path := shutil.copy(FIXTURES / "comparison-3.sqlite", tmp_path), f"UPDATE costs SET {edit}"
    )
    with pytest.raises(fml.InputError, match="a damaged one"):
        fml.load_comparison(path)


def test_an_environment_of_comparison_version_1_replays_though_its_digest_was_another():
    found = fml.load_comparison(FIXTURES / "comparison-1-gym.sqlite")
    assert [len(found.replay(it)) - 1 for it in found.episodes.id] == list(found.episodes.ticks)
    with pytest.raises(fml.InputError, match="now ends differently"):
        found.replay(1, game=fml.load_game("CartPole-v1", max_ticks=2))
    with pytest.raises(fml.InputError, match="other rules"):
        found.replay(1, game=fml.load_game("Acrobot-v1"))


def test_comparison_version_1_is_merged_and_extended_whole_and_not_reused(tmp_path):
    path = Path(shutil.copy(FIXTURES / "comparison-1.sqlite", tmp_path))
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE games SET path = '/home/someone/keyhunt.txt'")
    old = fml.load_comparison(path).episodes
    assert fml.merge_comparisons([path], tmp_path / "b.sqlite").episodes.ticks.equals(old.ticks)
    new = fml.compare("keyhunt", "random", levels=[3], episodes=1, workers=1, out=path).episodes
    assert new.seed[0] in set(old.query("agent == 'random'").seed)
    whole = fml.load_comparison(path).episodes
    assert (whole[:-1].equals(old), whole.agent.iloc[-1]) == (True, "random #2")
    assert b"someone" not in path.read_bytes()


def test_a_dataset_version_1_is_not_resumed_by_other_code(tmp_path):
    folder = shutil.copytree(FIXTURES / "dataset-1", tmp_path / "logs")
    with pytest.raises(fml.InputError, match="made by an fml with other code"):
        fml.collect(fml.load_game("keyhunt"), steps=300, out=folder)
    assert len(fml.load_dataset(folder)) == 300


@pytest.mark.parametrize(
    "change",
    [
        ("episodes SET algorithms = ?", "[1]"),
        ("games SET files = ?", "text"),
        ("games SET files = ?", b"cut"),
        ("games SET files = ?", zlib.compress(encode({"entry": "a", "files": {"../a": b""}}))),
    ],
    ids=range(4),
)
def test_an_edited_comparison_version_2_is_refused(change, tmp_path):
    path = shutil.copy(FIXTURES / "comparison-2.sqlite", tmp_path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"UPDATE {change[0]}", change[1:])
    with pytest.raises(fml.InputError, match="a damaged one"):
        fml.load_comparison(path).replay(1)


@pytest.mark.parametrize(
    "edit",
    [
        "episodes SET score = 'x'",
        "episodes SET score = NULL",
        "episodes SET calls = ''",
        "episodes SET actions = 'x'",
        "episodes SET game = 9",
        "episodes SET outcome = 'draw'",
        "models SET settings = '[]' WHERE id = 1",
        "illegal_moves SET count = 'x'",
    ],
)
def test_an_edited_comparison_is_refused(edit, tmp_path):
    path = shutil.copy(FIXTURES / "comparison-1-gdl.sqlite", tmp_path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"UPDATE {edit}")
    with pytest.raises(fml.InputError, match="a damaged one"):
        fml.load_comparison(path)


@pytest.mark.filterwarnings("ignore:.*nobody plays")
def test_replays_version_1(tmp_path):
    table, path = read_cards(find_game("duel") / "cards.csv"), FIXTURES / "replays-1.jsonl"
    sides = read_replays(path, table)
    assert (len(sides), sides[0].hero, table.ids[sides[0].turns[0][0]]) == (4, "TIDE", "cinder_imp")
    (tmp_path / "new.jsonl").write_text(path.read_text().replace('"version":1', '"version":2'))
    with pytest.raises(fml.InputError, match=r"new\.jsonl:1: replay format 2.*upgrade fml"):
        read_replays(tmp_path / "new.jsonl", table)


def test_comparison_version_1():
    stored = fml.load_comparison(COMPARISON)
    names = [it.name for it in stored.summary.entrants]
    assert names == ["mcts on true", "mcts on tree,steps=300", "random"]
    assert [len(stored.replay(it)) - 1 for it in stored.episodes.id] == list(stored.episodes.ticks)


def test_learning_version_1():
    run, true, random = read_learning(FIXTURES / "learning-1.json").runs
    assert (run.agent, true.agent, random.steps) == ("learning", "true", 60)
    assert [it.won for it in (run.played[0], true.played[0])] == [True, True]
    assert "sunKey: vanishes when it touches the avatar" in [it.rule for it in run.discoveries]
