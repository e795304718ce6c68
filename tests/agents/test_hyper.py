import json

import pytest

import fml
from fml.agents.hyper.features import NEVER_IN_PLAY, feature_names, level_features
from fml.agents.hyper.selection import Hyperparameters
from fml.agents.hyper.tuned import Predictor, TunedSelector
from support.paths import FIXTURES, HYPER_AGENT

BAIT = """
BasicGame
    SpriteSet
        coin > Immovable
        exit > Door
        avatar > MovingAvatar
    InteractionSet
        avatar wall > stepBack
        coin avatar > transformTo stype=wall scoreChange=1
        exit avatar > killSprite
    LevelMapping
        c > coin
        x > exit
    TerminationSet
        SpriteCounter stype=exit limit=0 win=True
        Timeout limit=3 win=False
"""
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
    assert set(found) & set(feature_names()) == set(found) - NEVER_IN_PLAY
    expected = {"nImmovable": 20, "nResource": 1, "nNPC": 1, "nInteraction": 2, "area": 2400}
    expected |= {"loseTimeout": True, "probeChance": True, "probeTicksToDeath": 41}
    assert found.items() >= (expected | {"modelLearned": False, "verticalRatio": 0.25}).items()
    assert found["probeTicksToScore"] < 41


def test_a_small_budget_leaves_features_out_and_does_not_bend_them():
    game = fml.load_game("gallery")
    whole, short, none = (level_features(game, 0, calls=it) for it in (200, 199, 51))
    assert [it.pop("budget") for it in (whole, short, none)] == [200, 199, 51]
    assert whole.items() > short.items() > none.items()
    assert ("probeChance" in short, "probeNovelty" in short) == (True, False)


def test_features_of_values_and_of_a_grid(command):
    found = json.loads(command("features", "gym:CartPole-v1", "--calls", 300, "--json").out)
    expected = {"nAction": 2, "nSensors": 4, "nContinuous": 4, "budget": 300}
    assert found.items() >= (expected | {"probeRewardRate": 1, "probeChance": False}).items()
    assert level_features(fml.load_game("FrozenLake-v1"), 0)["probeChance"]
    found = level_features(fml.load_game("MiniGrid-Empty-5x5-v0"), 0)
    assert (found["nCells"], found["nTypes"], found["density"]) == pytest.approx((25, 4, 9 / 25))


def test_what_a_model_knows_of_itself(fitted):
    def known(game, model):
        return level_features(game, 0, model)

    puzzle, (_, model) = known(*fitted("crates")), fitted("crates")
    assert (puzzle["modelError"], puzzle["modelErrorAt10"], puzzle["modelRandomness"]) == (0, 0, 0)
    won = [len(it) for it in model.data_.episodes if it.outcome == "win"]
    assert min(won) <= puzzle["modelTicksToWin"] <= max(won)
    assert puzzle["modelWinShare"] == len(won) / len(model.data_.episodes)
    lake = fml.load_game("FrozenLake-v1")
    slippery = known(lake, fml.TreeModel().fit(fml.collect(lake, steps=1_000, policy="random")))
    assert min(slippery["modelError"], slippery["modelRandomness"]) > 0.3
    assert slippery["modelRewardRate"] < 0.05 < slippery["modelEndRate"]
    assert "modelError" not in level_features(lake, 0)


def selector(feature, values, kind="objects"):
    """Return one by which `onestep` is better at the second of a feature's two values."""
    predictor = Predictor(
        configs={"rhea": "rhea", "onestep": "onestep"},
        single_best={100: "onestep", 1_000: "rhea"},
        hyperparameters=Hyperparameters("neighbours"),
        feature_names=[feature, "probeRestless"],
        features=[[value, 0] for value in values] * 20,
        utility=[[1, 0], [0, 1]] * 20,
    )
    return TunedSelector(predictors={kind: predictor})


def first_move(agent, state):
    agent.act(state)
    return agent.choice.config, agent.calls_used


def test_a_probe_is_run_only_if_it_can_change_the_choice():
    state = fml.load_game("gallery").reset()
    _, alone = first_move(fml.HyperAgent(selector("nAction", (5, 3))), state)
    assert alone < 20
    agent = fml.HyperAgent(selector("probeTicksToDeath", (1, 41)))
    assert first_move(agent, state) == ("onestep", alone + 100)


@pytest.mark.parametrize(
    ("budget", "config"),
    [({"calls": 20}, "onestep"), ({"calls": 400}, "rhea"), ({"ms": 2}, "rhea")],
)
def test_another_kind_gets_the_single_best_of_the_nearest_budget(budget, config):
    agent = fml.HyperAgent(selector("nSensors", (1, 2), "values"), **budget)
    assert first_move(agent, fml.load_game("gallery").reset())[0] == config
    assert str(agent.choice).endswith("as it was not tuned on objects")


def test_a_lone_trial_is_not_played():
    agent = fml.HyperAgent(selector("nAction", (1, 4)), calls=20, trials=1)
    assert first_move(agent, fml.load_game("gallery").reset())[1] <= 20


def test_it_tells_a_learning_agent_what_its_planner_found():
    state = fml.parse_game(BAIT.replace("limit=3", "limit=99"), ["wwwwww\nwA wxw\nwwwwww"]).reset()
    tuned = selector("nSensors", (1, 2), "values")
    tuned.predictors["values"].configs["rhea"] = "mcts"
    agents = fml.HyperAgent(tuned, calls=900), fml.MCTS(calls=900)
    for agent in agents:
        agent.act(state)
    hyper, plain = ((it.exhausted, it.waiting, it.algorithm) for it in agents)
    assert hyper == plain
    assert agents[0].exhausted


def test_trials_overrule_the_features_and_are_charged():
    """The one-step planner takes the coin, which leaves no time for the exit."""
    state = fml.parse_game(BAIT, ["wwwwwww\nwcA  xw\nwwwwwww"]).reset()
    tuned = selector("nAction", (1, 4))
    tuned.predictors["objects"].configs["rhea"] = "mcts"
    assert first_move(fml.HyperAgent(tuned, calls=300), state)[0] == "onestep"
    agent = fml.HyperAgent(tuned, calls=300, trials=5)
    config, calls = first_move(agent, state)
    trials = agent.choice.trials
    assert [(it.config, it.won) for it in trials] == [("onestep", False), *[("rhea", True)] * 2]
    assert (config, state.observe().tick) == ("rhea", 0)
    assert 0 < calls - sum(it.calls for it in trials) <= 300
    assert "in place of onestep" in str(agent.choice)
    assert "rhea won 2 of 2" in str(agent.choice)


def test_trials_in_a_learned_model_take_no_real_step_and_go_by_the_return():
    game = fml.load_game("CartPole-v1", max_ticks=60)
    model = fml.TreeModel().fit(fml.collect(game, steps=1_000, policy="random"))
    agent = fml.HyperAgent(selector("nSensors", (1, 4), "values"), calls=300, trials=5)
    assert first_move(agent, model.start(game.reset().observe()))[0] == "rhea"
    assert [it.config for it in agent.choice.trials] == ["onestep", "rhea"] * 2 + ["onestep"]
    assert "rhea played 2 with a mean score" in str(agent.choice)


def test_a_learning_agent_lets_it_choose_once_an_episode():
    agent, choices = fml.HyperAgent(HYPER_AGENT, calls=30), []
    learner, state = fml.LearningAgent(planner=agent), fml.load_game("keyhunt").reset()
    while state.observe().tick < 60 and not state.observe().done:
        state.step(action := learner.act(state.observe()))
        learner.follow(action, state.observe())
        choices.append(agent.choice)
    assert len({id(it) for it in choices if it}) == 1


def test_a_gdl_game_is_left_to_the_default_planner():
    agent = fml.HyperAgent(HYPER_AGENT, calls=20)
    assert first_move(agent, fml.load_game("causeway").reset())[0] == "mcts"


def test_hyper_agent_version_2():
    agent = fml.HyperAgent(FIXTURES / "hyper-agent-2.json", calls=100)
    assert list(agent.tuned.predictors) == ["objects", "values"]
    assert first_move(agent, fml.load_game("gallery").reset())[0] == "maastcts2"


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
