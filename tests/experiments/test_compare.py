"""Playing, resuming and replaying comparisons."""

import json
import pickle
import shutil
import signal
import sqlite3
import subprocess
import time
from functools import partial
from pathlib import Path

import pytest

import fml
from fml.agents.registry import PLANNERS, make_planner
from fml.agents.spec import remake
from fml.experiments.jobs import trials_for
from fml.experiments.runner import compile_task
from fml.games.registry import find_game
from fml.workers.limits import Limits
from support.comparisons import plan, query
from support.faulty import FaultyGame
from support.processes import in_new_process

SMALL = {
    "games": "keyhunt",
    "agents": ["mcts", "random"],
    "models": ["true", "tree,steps=300"],
    "episodes": 2,
    "calls": 20,
}
RESULTS = ["game", "agent", "model", "level", "seed", "outcome", "score", "ticks", "calls"]


@pytest.fixture
def command(command):
    return partial(command, "compare")


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return fml.compare(**SMALL, workers=2, out=tmp_path_factory.mktemp("small") / "a.sqlite")


@pytest.fixture
def copied(small, tmp_path):
    shutil.copytree(small.path.parent, tmp_path, dirs_exist_ok=True)
    return tmp_path / "a.sqlite"


@pytest.mark.slow
def test_episodes_are_those_that_play_gives_on_the_seeds_of_run(small):
    game = fml.load_game("keyhunt")
    model = fml.TreeModel().fit(fml.collect(game, steps=300))
    runs = set(trials_for([3, 4], 2, 0))
    for _, part in small.episodes.groupby(["agent", "model"]):
        assert set(zip(part.level, part.seed, strict=True)) == runs
    assert len(small.episodes) == 12
    for row in small.episodes.itertuples():
        planner = "random" if row.agent == "random" else fml.MCTS(calls=20, seed=row.seed)
        learned = model if row.model.startswith("tree") else None
        result = fml.play(game, planner, model=learned, level=row.level, seed=row.seed)
        assert (row.won, row.score, row.ticks) == (result.won, result.score, result.ticks)
        assert tuple(it.last_action for it in small.replay(row.id)[1:]) == result.actions
        assert (0 < row.calls <= 20 * row.ticks) == (row.agent == "mcts")


def test_extending_plays_only_what_is_missing_and_does_not_refit(small, copied):
    (fit,) = copied.parent.glob("a.sqlite.models/*")
    fitted_at, before = fit.stat().st_mtime_ns, query(copied, "SELECT * FROM episodes")
    more = SMALL | {"agents": {"renamed": fml.MCTS(calls=20)}, "episodes": 3}
    extended = fml.compare(**more, workers=1, out=copied)
    after = query(copied, "SELECT * FROM episodes")
    assert (after[:12], len(after), fit.stat().st_mtime_ns) == (before, 16, fitted_at)
    assert (set(extended.episodes.agent), len(extended.episodes)) == ({"renamed"}, 12)
    assert len(fml.load_comparison(copied).episodes) == 16


def test_a_worker_changes_games():
    found = fml.compare(["keyhunt", "crates"], "random", levels=[0], episodes=2, workers=1)
    assert [found.replay(it)[-1].score for it in found.episodes.id] == list(found.episodes.score)
    assert list(found.episodes.game) == ["keyhunt", "crates"] * 2


def test_one_label_for_other_settings_is_numbered_in_the_whole_file(copied):
    fml.compare("keyhunt", "mcts", calls=5, levels=[3], episodes=1, out=copied)
    summary = fml.load_comparison(copied).summary
    assert {it.agent for it in summary.entrants} == {"mcts", "mcts #2", "random"}
    assert not summary.same_runs


@pytest.mark.slow
def test_a_fitted_model_and_its_file_are_one_model(small, tmp_path):
    (fit,) = small.path.parent.glob("a.sqlite.models/*")
    (model := fml.load_model(fit)).save(tmp_path / "keyhunt.fml")
    options = {"calls": 20, "episodes": 2, "workers": 1, "out": tmp_path / "b.sqlite"}
    first = fml.compare("keyhunt", "mcts", models=str(tmp_path / "{game}.fml"), **options)
    second = fml.compare("keyhunt", "mcts", models=model, **options)
    assert list(first.episodes.id) == list(second.episodes.id)
    assert list(first.episodes.ticks) == list(small.episodes.query("steps == 300").ticks)
    with pytest.raises(fml.InputError, match="a model of keyhunt, not of crates"):
        plan("crates", models=fit)


@pytest.mark.slow
def test_errors_and_dead_workers_fail_their_episode_alone_and_are_tried_again(tmp_path):
    options = {"episodes": 1, "workers": 1, "out": tmp_path / "a.sqlite"}
    with pytest.warns(UserWarning, match="2 of 5 episodes failed"):
        first = fml.compare(FaultyGame(tmp_path), "random", **options)
    assert list(first.episodes.won.isna()) == [False, True, True, False, False]
    assert (tmp_path / "died").exists()
    assert first.summary.errors == {
        "RuntimeError: out of <coins>": 1,
        "the worker process died with exit code -9": 1,
    }
    (entrant,) = first.summary.entrants
    assert (entrant.episodes, entrant.failed, entrant.win_rate.count) == (3, 2, 3)
    with pytest.raises(fml.InputError, match="episode 2 failed"):
        first.replay(2)
    (tmp_path / "mended").touch()
    second = fml.compare(FaultyGame(tmp_path), "random", **options)
    assert (second.summary.errors, list(second.episodes.id)) == ({}, [1, 2, 3, 4, 5])


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def stored_count(path):
    try:
        return query(path, "SELECT count(*) FROM episodes")[0][0] if path.exists() else 0
    except sqlite3.OperationalError:  # the tables are yet to be made
        return 0


def living_processes():
    """Return each one's parent by its id."""
    table = subprocess.check_output(["ps", "-eo", "pid=,ppid=,stat="], text=True)
    rows = map(str.split, table.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if "Z" not in state}


LONG = ["keyhunt", "--agent", "mcts", "--agent", "random", "--calls", "20", "--episodes", "12"]


def start(out, workers):
    return in_new_process("compare", *LONG, "--out", out, "--workers", workers)


@pytest.fixture(scope="module")
def unbroken():
    whole = fml.compare("keyhunt", ["mcts", "random"], calls=20, episodes=12, workers=1)
    return whole.episodes[RESULTS]


def resumed(out):
    return fml.compare("keyhunt", ["mcts", "random"], calls=20, episodes=12, workers=1, out=out)


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_leaves_no_worker_and_resumes_to_the_same_result(unbroken, tmp_path, how):
    with start(out := tmp_path / "a.sqlite", "2") as process:
        wait_until(lambda: stored_count(out))
        workers = {pid for pid, parent in living_processes().items() if parent == process.pid}
        process.send_signal(how)
        said = process.communicate()[1]
    assert workers
    wait_until(lambda: not workers & living_processes().keys())
    assert "Traceback" not in said
    assert process.returncode == (130 if how == signal.SIGINT else -9)
    before = query(out, "SELECT * FROM episodes")
    assert 0 < len(before) < 120
    assert resumed(out).episodes[RESULTS].equals(unbroken)
    after = query(out, "SELECT * FROM episodes")
    assert (after[: len(before)], len(after)) == (before, 120)


@pytest.mark.slow
def test_two_runs_share_one_file(unbroken, tmp_path):
    with start(out := tmp_path / "a.sqlite", "1") as first, start(out, "1") as second:
        said = first.communicate(), second.communicate()
    assert (first.returncode, second.returncode) == (0, 0), said
    assert stored_count(out) == 120
    assert resumed(out).episodes[RESULTS].equals(unbroken)


def test_a_game_travels_to_a_worker_without_its_built_levels():
    game = fml.load_game("keyhunt")
    size = len(pickle.dumps(game))
    game.reset(3)
    assert len(pickle.dumps(game)) < 2 * size


def test_a_partial_run_is_balanced():
    jobs = list(plan(["keyhunt", "crates"], ["mcts", "random"], episodes=3).jobs())
    assert len(jobs) == 60
    assert len({(job.game.name, job.agent, job.level) for job in jobs[:20]}) == 20


def test_training_levels_are_played_only_on_request():
    def levels(**options):
        (game_plan,) = plan(**options).game_plans
        return game_plan.levels, list(game_plan.models[-1].train_levels)

    assert levels() == ([0, 1, 2, 3, 4], [])
    assert levels(models=["true", "tree"]) == ([3, 4], [0, 1, 2])
    assert levels(models="tree,train_levels=1+3-4") == ([0, 2], [1, 3, 4])
    assert levels(models="tree", levels="2-3") == ([2, 3], [0, 1])
    with pytest.warns(UserWarning, match="fitted on levels that it is tested on"):
        assert levels(models="tree,train_levels=0", levels=[0]) == ([0], [0])


def test_lists_in_a_recipe_multiply_and_its_fits_share_a_label():
    (game_plan,) = plan(
        models="tree,steps=10+20,policy=explore+random,seeds=0-2,label=m"
    ).game_plans
    assert len({it.file for it in game_plan.models}) == 12
    assert {it.label for it in game_plan.models} == {
        f"m,steps={steps},policy={policy}" for steps in (10, 20) for policy in ("explore", "random")
    }


@pytest.mark.parametrize("name", PLANNERS)
def test_stored_settings_make_the_same_planner_again(name):
    (agent,) = plan(agents=name).agents
    again, first = remake(agent, 0), make_planner(name)
    assert (type(again), again.settings) == (type(first), first.settings)


def test_a_planner_object_is_labelled_by_its_nearest_name():
    agents = [fml.MCTS(preset="maastcts2"), fml.MCTS(preset="sample", calls=50), fml.MCTS(c=1.0)]
    labels = [agent.label for agent in plan(agents=agents).agents]
    assert labels == ["maastcts2", "sample,calls=50", "mcts,c=1.0"]


def test_a_subclass_is_not_played_as_the_planner_that_it_extends():
    class Lazy(fml.MCTS):
        def act(self, state):
            return "NIL"

    (agent,) = plan(agents=Lazy).agents
    assert remake(agent, 0).act(fml.load_game("crates").reset()) == "NIL"


def test_every_setting_is_warmed_up_since_each_may_need_other_code():
    whole = plan(agents=["mcts", "maastcts2", "sample"])
    task = compile_task(list(whole.jobs()), False, Limits())
    assert task.arguments[0] == whole.agents


def test_an_agent_given_twice_is_played_once():
    with pytest.warns(UserWarning, match="has the settings of 'mcts,ms=40'"):
        assert len(plan(agents=["mcts,ms=40", fml.MCTS(ms=40.0)]).agents) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("keyhunt", "no agents"),
        ("--agent mcts", "nothing to compare"),
        ("keyhunt --agent mtcs", "did you mean 'mcts'"),
        ("keyhunt --agent mcts,label=", "a label is ''"),
        ("keyhunt --agent mcts,label=a --agent random,label=a", "two agents are called 'a'"),
        ("keyhunt --agent random --calls 5 --ms 5", "one kind of budget"),
        ("keyhunt --agent mcts --episodes 0", "episodes is 0"),
        ("keyhunt --agent mcts --workers 0", "workers is 0"),
        ("keyhunt --agent mcts --levels 9", "no level 9"),
        ("keyhunt --agent mcts --model trees", "did you mean 'tree'"),
        ("keyhunt --agent mcts --model lost.fml", "lost.fml: no such file"),
        ("keyhunt --agent mcts --model tree,step=5", "did you mean 'steps'"),
        ("keyhunt --agent mcts --model tree,steps=5,10", "lists as 1+2"),
        ("keyhunt --agent mcts --model tree,steps=many", "steps is 'many'"),
        ("keyhunt --agent mcts --model tree,seeds=a", "seeds is 'a'"),
        ("keyhunt --agent mcts --model tree,policy=best", "unknown policy"),
        ("keyhunt --agent mcts --model tree,label=true", "only the true game"),
        ("keyhunt --agent mcts --model tree --levels 0-4", "left to train on"),
        ("keyhunt --agent mcts --model tree,train_levels=0-4", "trained on every level"),
        ("keyhunt --agent mcts --model tree,seeds=0-99 --episodes 99999", "5,000,000 at most"),
        ("keyhunt --agent mcts --out .", "a folder"),
        ("keyhunt --agent mcts --gif a.gif", "--replay"),
        ("keyhunt --agent mcts --replay 1", "reads a results file"),
        ("lost.sqlite", "no such file"),
        ("lost.sqlite --agent mcts", "give it alone"),
        ("lost.toml", "lost.toml"),
        ("crates --agent mcts,self=1", "unknown option 'self'"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(command, tmp_path, arguments, message):
    code, out, err = command(*arguments.split())
    assert (code, out, err.count("\n"), list(tmp_path.iterdir())) == (2, "", 1, [])
    assert message in err


def test_a_null_character_in_a_path_is_refused():
    with pytest.raises(fml.InputError, match="a null character"):
        fml.compare("crates", "random", out="a\0")


def test_a_replay_checks_the_game_and_the_result(copied):
    with pytest.raises(fml.InputError, match="other rules or levels"):
        fml.load_comparison(copied).replay(1, game=fml.load_game("crates"))
    with pytest.raises(fml.InputError, match="not in this comparison"):
        fml.load_comparison(copied).replay(99)
    query(copied, "UPDATE episodes SET score = score + 1")
    with pytest.raises(fml.InputError, match="now ends differently"):
        fml.load_comparison(copied).replay(1)


def test_a_stored_file_is_reported_and_replayed_without_a_change(command, small, copied):
    content, row = copied.read_bytes(), small.episodes.iloc[0]
    assert "mcts on tree,steps=300" in command(copied)[1]
    entrants = json.loads(command("--out", copied, "--json")[1])["entrants"]
    assert [it["wins"] for it in entrants] == [it.wins for it in small.summary.entrants]
    replayed = json.loads(command(copied, "--replay", row.id, "--gif", "a.gif", "--json")[1])
    assert (replayed["score"], len(replayed["actions"])) == (row.score, row.ticks)
    assert Path("a.gif").read_bytes().startswith(b"GIF")
    assert "exists already" in command(copied, "--replay", row.id, "--gif", "a.gif")[2]
    assert copied.read_bytes() == content


def test_a_toml_file_as_windows_saves_it_with_paths_from_its_folder(command, copied, tmp_path):
    (folder := tmp_path / "study").mkdir()
    for file in find_game("keyhunt").parent.glob("keyhunt*.txt"):
        shutil.copy(file, folder)
    text = """games = ["keyhunt.txt"]
        levels = "3-4"
        episodes = 2
        ms = 5
        out = "../a.sqlite"
        [agents]
        "tiré'); DROP TABLE agents" = "mcts"
    """
    (folder / "a.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    code, out, _ = command("study/a.toml", "--calls", 20, "--episodes", 1, "--json")
    (entrant,) = json.loads(out)["entrants"]
    assert (code, entrant["name"], entrant["episodes"]) == (0, "tiré'); DROP TABLE agents", 2)
    assert stored_count(copied) == 12


def test_the_most_episodes_that_can_be_asked_for_all_differ():
    assert len(set(trials_for([0, 1], 100_000, 0))) == 200_000
