import csv
import json
from pathlib import Path

import pytest

import fml
from fml.agents.hyper.features import feature_names, level_features
from fml.agents.hyper.portfolios import PORTFOLIOS
from fml.agents.registry import make_planner
from fml.experiments.tuning import published
from support.paths import FIXTURES
from support.performance import performance_table

NUMBERS = [
    "nNPC",
    "nImmovable",
    "nMovable",
    "nPortal",
    "nResource",
    "nAction",
    "nInteraction",
    "area",
]
RATIOS = "horizontalRatio", "verticalRatio", "density"
COUNTER, SEVERAL = "SpriteCounter", "MultiSpriteCounter"
CHECKS = {
    ("pokemon", 4): (
        [11, 41, 0, 0, 0, 5, 1, 318402],
        [0.143, 0.429, 0.418],
        [COUNTER],
        [COUNTER, "Timeout"],
    ),
    ("cookmepasta", 2): (
        [0, 66, 4, 0, 1, 4, 10, 500346],
        [0.5, 0.455, 0.461],
        [SEVERAL],
        [SEVERAL],
    ),
    ("painter", 4): ([0, 8, 0, 0, 0, 4, 4, 28800], [0, 0, 1], [COUNTER], []),
    ("seaquest", 2): (
        [2, 189, 0, 5, 0, 5, 7, 272916],
        [0.476, 0.222, 1.026],
        ["Timeout"],
        [COUNTER],
    ),
    ("pong", 1): ([0, 96, 2, 0, 0, 2, 3, 370656], [0.136, 0.385, 0.343], [COUNTER], [COUNTER]),
    ("overload", 1): (
        [1, 303, 0, 0, 18, 5, 5, 368676],
        [0.895, 0.091, 1.536],
        [COUNTER],
        [COUNTER],
    ),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "level"), CHECKS)
def test_the_features_of_the_thesis(shared, name, level):
    found = level_features(fml.load_game(shared / f"vgdl/games/{name}.txt"), level)
    numbers, ratios, wins, losses = CHECKS[name, level]
    assert [found[it] for it in NUMBERS] == numbers
    assert [round(found[it], 3) for it in RATIOS] == ratios
    flags = {it for it in found if found[it] and it.startswith(("win", "lose"))}
    assert flags == {f"win{it}" for it in wins} | {f"lose{it}" for it in losses}
    legal = {5: "UP LEFT DOWN RIGHT USE", 4: "UP LEFT DOWN RIGHT", 2: "UP DOWN"}[numbers[5]]
    assert [it[7:] for it in found if it.startswith("ACTION_") and found[it]] == legal.split()


def test_features_of_a_small_game(write_game, command, tmp_path):
    write_game(
        "wall > Immovable; coin > Resource; bat > RandomNPC; avatar > MovingAvatar",
        "avatar wall > stepBack; bat wall > stepBack; coin avatar > killSprite scoreChange=1",
        "w > wall; A > avatar; c > coin; b > bat",
        ["wwwwww/wAcw w/wwwwbw/wwwwww"],
    )
    found = json.loads(command("features", tmp_path / "tiny.txt", "--json").out)
    assert set(found) > set(feature_names())
    expected = {"nImmovable": 20, "nResource": 1, "nNPC": 1, "nInteraction": 2, "area": 2400}
    expected |= {"loseTimeout": True, "probeChance": True, "probeTicksToDeath": 41}
    assert found.items() >= (expected | {"modelLearned": False, "verticalRatio": 0.25}).items()
    assert found["probeTicksToScore"] < 41


def test_a_small_budget_leaves_features_out_and_does_not_bend_them():
    game = fml.load_game("gallery")
    whole, short, none = (level_features(game, 0, calls=it) for it in (200, 199, 51))
    assert whole.items() > short.items() > none.items()
    assert ("probeChance" in short, "probeNovelty" in short) == (True, False)


def test_the_published_portfolio_is_that_of_the_thesis(shared):
    with (shared / "methods/hyper-agent-configs.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(PORTFOLIOS["published"])
    for row in rows:
        settings = make_planner(PORTFOLIOS["published"][f"published-{row.pop('id')}"]).settings
        assert {key: str(settings[key]).lower() if row[key] else "" for key in row} == row


@pytest.fixture
def tuned(command, tmp_path, monkeypatch):
    small = {name: published.MODELS[name] for name in ("dummy", "logistic regression")}
    monkeypatch.setattr(published, "MODELS", small)

    def tune(planted):
        performance_table(planted).to_csv(tmp_path / "t.csv", index=False)
        return json.loads(command("tune", "t.csv", "--out", "t.json", "--published", "--json").out)

    return tune


def test_a_planted_pattern_is_found_by_the_sound_method_alone(tuned, tmp_path, fitted):
    found = tuned(planted=True)
    assert found["single_best"] == pytest.approx(0.63, abs=0.05)
    assert min(found["chosen"], found["oracle"], found["with_rules"]["chosen"]) > 0.8
    assert found["gain"]["low"] > 0.05
    assert found["gain"]["value"] > 0.1 > found["shuffled"]["gain"]["value"]
    assert found["published"]["assessment"]["gain"]["low"] <= 0
    assert all(max(it["tuned"].values()) < 0.6 for it in found["published"]["accuracies"].values())

    agent = fml.HyperAgent(tmp_path / "t.json", calls=150)
    game, model = fitted("gallery")
    for state in (game.reset(), model.start(game.reset().observe())):
        agent.reset()
        assert agent.act(state) in state.action_names
        assert 75 < agent.calls_used <= 150
        assert (agent.choice.config, next(iter(agent.choice.reasons))) == ("maastcts2", "nAction")
    assert fml.play(fml.load_game("crates"), agent).choice.startswith("rhea, the single best")


def test_nothing_is_found_where_there_is_nothing(tuned):
    found = tuned(planted=False)
    for it in (found, found["shuffled"], found["published"]["assessment"]):
        assert it["gain"]["low"] <= 0
        assert it["chosen"] == pytest.approx(0.5, abs=0.06)
    assert found["oracle"] == pytest.approx(0.5, abs=0.06)  # the best of each level would be 0.6


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda it: it.drop(columns="won"), "no column 'won'"),
        (lambda it: it.assign(won=2), "line 2: won is '2'"),
        (lambda it: it.assign(seed=0), "line 3: seed is '0' again"),
        (lambda it: it.assign(ticks=it.seed), "line 3: ticks is '1', unlike earlier"),
        (lambda it: it.assign(group=it.level), "group is '1', unlike earlier in its game"),
        (lambda it: it[it.config == "rhea"], "1 configurations"),
    ],
)
def test_a_bad_table_is_named(command, tmp_path, edit, message):
    edit(performance_table(planted=True)).to_csv(tmp_path / "t.csv", index=False)
    ran = command("tune", "t.csv", "--out", "t.json")
    assert (ran.code, message in ran.err) == (2, True)


FIXTURE = FIXTURES / "hyper-agent-1.json"


def test_hyper_agent_version_1():
    agent = fml.HyperAgent(FIXTURE, calls=20)
    agent.act(fml.load_game("gallery").reset())
    assert agent.choice.config == "maastcts2"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (':"rhea",', ':"os:getcwd",', "not one of fml's searches|damaged"),
        ('"nAction"', '"nNPC"', "cannot be had in play"),
        ('"utility":[[', '"utility":[[1,', "damaged"),
    ],
)
def test_a_file_that_cannot_play_is_refused(tmp_path, old, new, message):
    (tmp_path / "t.json").write_text(FIXTURE.read_text().replace(old, new, 1))
    with pytest.raises(fml.InputError, match=message):
        fml.HyperAgent(tmp_path / "t.json")


@pytest.mark.slow
def test_a_results_file_with_learned_models_is_tuned_on(command):
    asked = "--agent portfolio:varied --model true --model tree,steps=300 --calls 5 --episodes 1"
    command(*f"compare crates keyhunt gallery {asked} --levels 3 --out t.sqlite".split())
    found = json.loads(command("tune", "t.sqlite", "--out", "t.json", "--json").out)
    assert (found["level_count"], found["episodes"], found["oracle"]) == (3, 36, None)
    run = "run", "crates", "--planner", "hyper,tuned=t.json", "--steps", 300, "--calls", 20
    run += "--episodes", 1
    ran = command(*run)
    assert "Level 3: played with" in ran.out
    Path("t.json").write_text(FIXTURE.read_text())
    assert "made with other settings (digest" in command(*run).err
