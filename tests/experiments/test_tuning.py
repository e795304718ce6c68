"""`fml tune`, which fits a hyper-agent to a table of results."""

import csv
import json
from pathlib import Path

import pytest

import fml
from fml.agents.hyper.portfolios import PORTFOLIOS
from fml.agents.registry import make_planner
from fml.experiments.tuning import instances, published, results_table
from support.paths import HYPER_AGENT
from support.performance import mixed_table, performance_table
from support.small_worlds import TAXI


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


@pytest.mark.slow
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
        assert 0 < agent.calls_used <= 150
        assert (agent.choice.config, next(iter(agent.choice.reasons))) == ("maastcts2", "nAction")
    assert fml.play(fml.load_game("crates"), agent).choice.startswith("rhea, the single best")


@pytest.mark.slow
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
        (lambda it: it.assign(kind="pixels"), "line 2: kind is 'pixels'; write objects"),
        (lambda it: it.assign(budget=0.5), "line 2: budget is '0.5'; give the calls"),
        (lambda it: it[it.config == "rhea"], "1 configurations"),
    ],
)
def test_a_bad_table_is_named(command, tmp_path, edit, message):
    edit(performance_table(planted=True)).to_csv(tmp_path / "t.csv", index=False)
    ran = command("tune", "t.csv", "--out", "t.json")
    assert (ran.code, message in ran.err) == (2, True)


def tune_json(command, *arguments):
    ran = command("tune", *arguments, "--out", "t.json", "--overwrite", "--json")
    assert ran.code == 0, ran.err
    return json.loads(ran.out)


@pytest.mark.slow
def test_the_kind_and_the_budget_alone_earn_nothing(command, tmp_path):
    mixed_table().to_csv(tmp_path / "t.csv", index=False)
    parts = tune_json(command, "t.csv")["parts"]
    for name in ("values", "objects, true, 900 calls"):
        assert (parts[name]["single_best"], parts[name]["gain"]["value"]) == (1, 0)
    assert parts["objects, true, 100 calls"]["gain"]["low"] > 0
    agent = fml.HyperAgent(tmp_path / "t.json", calls=2_000)
    assert fml.play(fml.load_game("CartPole-v1", max_ticks=2), agent).choice.startswith("rhea, the")


def tune_rows(command, header, rows):
    Path("t.csv").write_text("\n".join([f"game,config,won,{header},level,seed,score", *rows]))
    return command("tune", "t.csv", "--out", "t.json", "--json")


def test_a_tie_for_the_single_best_earns_no_gain(command):
    """Without g1 or g2, the two tie at 10 calls. The baseline breaks that as the agent does."""
    wins = {("mcts", 10): "100", ("rhea", 10): "011", ("mcts", 99): "000", ("rhea", 99): "111"}
    rows = (f"g{n},{c},{it},{b},0,0,0" for (c, b), own in wins.items() for n, it in enumerate(own))
    assert json.loads(tune_rows(command, "budget", rows).out)["gain"]["value"] == 0


def test_a_spreadsheet_may_leave_features_empty_and_write_true_in_capitals(command):
    cells = [(n, c, m) for n in range(3) for c in ("mcts", "rhea") for m in ("TRUE", "tree")]
    rows = (f"g{n},{c},1,{m},{n if m == 'tree' else ''},0,0,0" for n, c, m in cells)
    found = json.loads(tune_rows(command, "model,modelError", rows).out)
    assert list(found["parts"]) == ["objects, learned", "objects, true"]
    features = fml.HyperAgent("t.json").tuned.predictors["objects"].features
    assert features == [[1], [0], [1], [1], [1], [2]]


def test_a_kind_with_too_few_games_is_left_out(command):
    kinds = enumerate(["objects", "values", "values", "values"])
    rows = (f"g{n},{config},1,{kind},0,0,0" for n, kind in kinds for config in ("mcts", "rhea"))
    ran = tune_rows(command, "kind", rows)
    assert list(json.loads(ran.out)["portfolios"]) == ["values"]
    assert "games of objects: 2 configurations on 1 games" in ran.err


def test_the_table_is_not_overwritten(command):
    performance_table(planted=True).to_csv("t.csv", index=False)
    assert "is the table" in command("tune", "t.csv", "--out", "./t.csv", "--overwrite").err


def test_variants_of_an_environment_are_held_out_together():
    groups = [
        ["Maze", "Maze-slip-True", "Maze-size-9"],
        ["CliffWalking-v1", "CliffWalkingSlippery-v1"],
        ["MiniGrid-Empty-5x5-v0", "MiniGrid-Empty-Random-6x6-v0"],
        *(["MiniGrid-DoorKey-6x6-v0"], ["Mazeppa"], ["2048-v0"]),
    ]
    found = results_table.groups_of({name: None for it in groups for name in it})
    assert [[name for name in found if found[name] == found[it[0]]] for it in groups] == groups


@pytest.mark.slow
def test_each_environment_may_have_its_own_endings(command):
    games = "CartPole-v1 --win truncated", "FrozenLake-v1 --win reward>0", f"{TAXI} --max-ticks 3"
    asked = "--agent rhea --agent onestep --episodes 1 --calls 5 --workers 1 --out t.sqlite"
    for game in games:
        command("compare", "--max-ticks", 5, *f"gym:{game} {asked}".split())
    named = (f"--game=gym:{it}" for it in games)
    found = tune_json(command, "t.sqlite", *named, "--max-ticks", 5, "--workers", 1)
    assert found["game_count"] == 3


def test_the_portfolio_keeps_what_complements_and_not_the_second_best(command, tmp_path):
    wins = {"mcts": "111100", "olets": "111000", "rhea": "000011"}
    rows = (f"g{n},0,{name},0,{it},0" for name in wins for n, it in enumerate(wins[name]))
    (tmp_path / "t.csv").write_text("\n".join(["game,level,config,seed,won,score", *rows]))
    found = tune_json(command, "t.csv", "--keep", 2)
    assert list(found["portfolios"]["objects"]) == ["mcts", "rhea"]


@pytest.mark.slow
def test_environments_at_two_budgets_are_tuned_on_with_trials_and_resume(command, monkeypatch):
    games = ["gym:CartPole-v1", "gym:FrozenLake-v1,map_name=8x8", "gym:CliffWalking-v1"]
    asked = "--agent rhea --agent onestep --model tree,steps=200 --episodes 2 --out t.sqlite"
    for calls in (10, 30):
        command(
            "compare", *games, *asked.split(), "--max-ticks", 15, "--calls", calls, "--workers", 1
        )
    assert "as in --game" in command("tune", "t.sqlite", "--out", "t.json").err
    named = ["t.sqlite", *(f"--game={it}" for it in games), "--max-ticks", 15, "--trials", 2]
    whole = tune_json(command, *named, "--workers", 2)
    assert list(whole["portfolios"]["values"].values()) in (
        ["rhea", "onestep"],
        ["onestep", "rhea"],
    )
    assert list(whole["parts"]) == ["values, learned, 10 calls", "values, learned, 30 calls"]
    assert whole["with_trials"]["trial_calls"] > whole["with_trials"]["episode_calls"]

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(instances, "run_trials", stop)
        assert command("tune", *named, "--out", "t.json", "--overwrite", "--workers", 1).code
    monkeypatch.setattr(instances, "level_features", stop)
    assert tune_json(command, *named, "--workers", 1) == whole
    assert not list(Path().glob(".*journal"))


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
    Path("t.json").write_text(HYPER_AGENT.read_text())
    assert "made with other settings (digest" in command(*run).err
