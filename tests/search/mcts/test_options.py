import csv
import math

import msgspec
import pytest

import fml
from support.table_world import TableWorld

MAASTCTS2 = {
    "selection": "progressive_history",
    "c": 0.6,
    "w": 1.0,
    "playout": "nst",
    "playout_depth": 10,
    "epsilon": 0.5,
    "min_ngram_visits": 7,
    "max_ngram_size": 3,
    "tree_reuse": True,
    "tree_reuse_gamma": 0.6,
    "breadth_first_init": True,
    "max_safety_checks": 3,
    "no_tree_reuse_bfti": False,
    "explore_losses": True,
    "forgive_losses": True,
    "novelty_pruning": True,
    "knowledge_eval": True,
    "always_kb": True,
    "detect_determinism": True,
}
SAMPLE = MAASTCTS2 | {
    "selection": "sample",
    "c": math.sqrt(2),
    "playout": "random",
    "tree_reuse": False,
    "breadth_first_init": False,
    "explore_losses": False,
    "forgive_losses": False,
    "novelty_pruning": False,
    "knowledge_eval": False,
    "detect_determinism": False,
}
SWITCHES = [name for name, value in MAASTCTS2.items() if isinstance(value, bool)]
WEIGHT = [0, 2.5], [-0.1, math.inf, math.nan, "1"], "a number from 0 to"
SHARE = [0, 0.25, 1], [-0.1, 1.1, math.nan, None], "a number from 0 to 1"
COUNT = [1, 9], [0, 2.5, 10**9, True], "a whole number from 1 to"
# Good values, bad values, and what the refusal asks for.
OPTIONS = {
    "selection": (["progressive_history", "uct", "sample"], ["UCB", 1], "one of .*uct"),
    "playout": (["nst", "mast", "random"], ["greedy", None], "one of .*mast"),
    **dict.fromkeys(["c", "w", "goal_weight", "loss_cost", "pessimism"], WEIGHT),
    **dict.fromkeys(["epsilon", "tree_reuse_gamma"], SHARE),
    **dict.fromkeys(
        ["playout_depth", "min_ngram_visits", "max_ngram_size", "max_safety_checks"], COUNT
    ),
    **dict.fromkeys(SWITCHES, ([False, True], ["no", 1, None], "true or false")),
}


def assert_plays(planner):
    world = TableWorld(outcomes={(0, "DOWN"): 1, (0, "UP"): -1}, legal={0: ["UP", "DOWN"]})
    assert planner.act(world) == "DOWN"


@pytest.mark.parametrize(("preset", "pinned"), [("maastcts2", MAASTCTS2), ("sample", SAMPLE)])
def test_a_preset_never_changes(preset, pinned):
    settings = fml.MCTS(preset=preset).settings
    assert settings.items() >= (pinned | {"calls": 900, "ms": None}).items()
    assert not [name for name, value in settings.items() if value is True and name not in pinned]
    assert settings["confirm_share"] == 0


@pytest.mark.parametrize("name", MAASTCTS2)
def test_an_option_changes_its_own_setting_alone(name):
    base = fml.MCTS(preset="maastcts2").settings
    for value in OPTIONS[name][0]:
        planner = fml.MCTS(preset="maastcts2", **{name: value})
        assert planner.settings == base | {name: value}
        assert_plays(planner)


@pytest.mark.parametrize("name", MAASTCTS2)
def test_a_bad_value_is_refused_in_one_line(name):
    _, values, wanted = OPTIONS[name]
    for value in values:
        with pytest.raises(fml.InputError, match=rf"\A{name} is {value!r}; give {wanted}.*\Z"):
            fml.MCTS(preset="maastcts2", **{name: value})


@pytest.mark.parametrize("name", sorted(fml.MCTS().settings.keys() - {"calls", "ms", *MAASTCTS2}))
def test_the_options_beyond_maastcts2_are_reported_and_checked_too(name):
    value = fml.MCTS().settings[name]
    assert fml.MCTS(preset="maastcts2", **{name: value}).settings[name] == value
    with pytest.raises(fml.InputError, match=f"{name} is 'much'; give "):
        fml.MCTS(**{name: "much"})


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(fml.InputError, match=r"unknown option 'tree_resue'.*tree_reuse"):
        fml.MCTS(tree_resue=False)
    with pytest.raises(fml.InputError, match=r"unknown preset 'maastcts'.*maastcts2"):
        fml.MCTS(preset="maastcts")


def test_every_configuration_of_the_hyper_agent_can_be_expressed(shared):
    with (shared / "methods" / "hyper-agent-configs.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 133
    for row in rows:
        options = {
            name: msgspec.convert(text, type(MAASTCTS2[name]), strict=False)
            for name, text in row.items()
            if text and name != "id"
        }
        planner = fml.MCTS(preset="maastcts2", **options)
        assert planner.settings.items() >= (MAASTCTS2 | options).items()
        assert row["id"] != "1" or options.items() <= MAASTCTS2.items()
        assert_plays(planner)
