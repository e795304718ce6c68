import json

import pytest

import fml
from fml.agents.hyper.features import feature_names, level_features
from support.paths import HYPER_AGENT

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


def test_hyper_agent_version_1():
    agent = fml.HyperAgent(HYPER_AGENT, calls=20)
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
    (tmp_path / "t.json").write_text(HYPER_AGENT.read_text().replace(old, new, 1))
    with pytest.raises(fml.InputError, match=message):
        fml.HyperAgent(tmp_path / "t.json")
