"""Stored work is reused for the same thing, and for nothing else."""

import shutil
from pathlib import Path

import pytest

import fml
from fml.experiments.plan import make_plan
from support.comparisons import ONE
from support.custom_code import AGENT, Holder, closure, script
from support.paths import FIXTURES


def test_models_heuristics_policies_and_opponents_are_told_apart(project):
    def key(games="crates", agents="rhea", models="true", opponents=None):
        plan = make_plan(games, agents, models, [0], 1, 0, 5, None, Path(), None, opponents)
        return next(plan.jobs()).key

    def recipe(n):
        project({"mine.py": f"{AGENT}return {n}"})
        return key(models="tree,policy=mine:Agent")

    for of in (
        lambda n: key(agents=fml.RHEA(heuristic=closure([n]))),
        lambda n: key(models=closure([n])),
        lambda n: key("duel", "random", opponents=Holder([n])),
        recipe,
    ):
        assert of(1) == of(1) != of(2)


@pytest.mark.slow
def test_compare_plays_again_for_another_agent_alone(tmp_path):
    def play(*keys):
        agents = {"mine": Holder(list(keys))}
        found = fml.compare("keyhunt", agents, **ONE, out=tmp_path / "a.sqlite")
        (episode,) = found.episodes.id
        return episode, found.replay(episode)[1].last_action

    assert [play("UP"), play("DOWN"), play("UP")] == [(1, "UP"), (2, "DOWN"), (1, "UP")]
    assert list(fml.load_comparison(tmp_path / "a.sqlite").episodes.agent) == ["mine", "mine #2"]


def test_compare_says_why_it_reuses_nothing():
    def key():
        agent = Holder(script("def f(): return eval('1')"))
        with pytest.warns(UserWarning, match="Holder cannot be recognised, as it calls eval"):
            return next(make_plan("crates", agent, "true", [0], 1, 0, 5, None, Path()).jobs()).key

    assert key() != key()


@pytest.mark.slow
def test_an_edited_fml_reuses_nothing(edit_fml, command):
    def work():
        plan = make_plan("crates", "rhea", "tree", [4], 1, 0, 5, None, Path())
        found = fml.compare("keyhunt", "random", **ONE, out="a.sqlite")
        return list(found.episodes.id), plan.game_plans[0].models[0].file

    collect = "collect", "crates", "--steps", 3, "--policy", "random", "--out", "logs"
    assert (command(*collect).code, command(*collect).code, (before := work())[0]) == (0, 0, [1])
    assert work() == before
    shutil.copy("a.sqlite", "before.sqlite")
    edit_fml("2")
    assert [new != old for new, old in zip(work(), before, strict=True)] == [True, True]
    assert "made by an fml with other code" in command(*collect).err
    assert "fml_code" in command("merge", "a.sqlite", "before.sqlite", "--out", "b.sqlite").err


@pytest.mark.slow
def test_run_resumes_for_the_same_code_alone(project, edit_fml, command, tmp_path):
    def run(key, *more):
        text = f"{AGENT}return KEY\n    def __init__(self, log): pass\n"
        project({"mine.py": f"from keys import KEY\n{text}", "keys.py": f"KEY = {key!r}"})
        small = "--steps", 20, "--episodes", 1, "--max-ticks", 5, "--out", "run"
        agent = f"mine:Agent,log={tmp_path / 'log'}"
        return command("run", "FrozenLake-v1", "--planner", agent, "--policy", agent, *small, *more)

    assert (run("1").code, run("1").code) == (0, 0)
    stored = {it: it.read_bytes() for it in Path("run").rglob("*.*")}
    assert not any(tmp_path.name.encode() in it for it in stored.values())
    assert "your agent with other code or data" in run("2").err
    edit_fml("2")
    assert "made by an fml with other code" in run("1").err
    assert {it: it.read_bytes() for it in stored} == stored
    edit_fml("1")
    Path("run/results.json").unlink()
    assert "not fitted by rules" in run("1", "--learner", "rules").err


def test_model_files_are_labelled_by_as_few_folders_as_tell_them_apart(tmp_path):
    paths = [tmp_path / it for it in ("a/m.fml", "b/m.fml", "n.fml")]
    for path, kind in zip(paths, ("tree", "rules", "bayes"), strict=True):
        path.parent.mkdir(exist_ok=True)
        shutil.copy(FIXTURES / f"objects-2-{kind}.fml", path)
    (game,) = fml.load_model(paths[0]).data_.games
    (game_plan,) = make_plan(game, "rhea", paths, None, 1, 0, 5, None, Path()).game_plans
    assert [it.label for it in game_plan.models] == ["a/m.fml", "b/m.fml", "n.fml"]
