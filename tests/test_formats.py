"""Files stored by earlier versions keep opening. The fixtures are never regenerated."""

from pathlib import Path

import pytest

import fml
from fml.experiment.results import read_results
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
