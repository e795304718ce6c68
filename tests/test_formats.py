"""Files stored by earlier versions keep opening. The fixtures are never regenerated."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import fml
from fml.experiment.results import read_results
from fml.games import find_game
from fml_datasets.cards import read_cards, read_replays
from support import places

FIXTURES = Path(__file__).parent / "fixtures"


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


@pytest.mark.filterwarnings("error", "ignore:the model was fitted on levels")
@pytest.mark.parametrize("learner", ["tree", "rules", "knowledge-base", "bayes"])
def test_model_of_objects_version_1_with_sensors_version_3(learner):
    """Raising `SENSORS_VERSION` makes these refit with a warning, and calls for new ones."""
    model = fml.load_model(FIXTURES / f"objects-1-{learner}.fml")
    assert (model.learner, fml.evaluate(model, model.data_).exact.model.value) == (learner, 1)


def test_comparison_version_1_with_its_optional_tables():
    found = fml.load_comparison(FIXTURES / "comparison-1-gdl.sqlite")
    assert found.episodes.score.tolist() == [100, 100, 0, 0, 0, 0]
    assert [it.illegal_moves for it in found.summary.entrants] == [None, 0, None]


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
