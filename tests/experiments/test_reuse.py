"""Stored work is reused for the same thing, and for nothing else."""

import functools
import json
import os
import random
import shutil
import subprocess
import sys
import threading
import tomllib
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import gymnasium
import numba
import numpy as np
import pandas as pd
import pytest
from gymnasium.wrappers import ClipReward, RecordEpisodeStatistics, TransformReward

import fml
from fml.agents.spec import remake, resolve_agents
from fml.experiments.plan import make_plan
from fml.games.registry import files_of, find_game
from fml.results.summary import summarise
from fml_engine.contract import sources
from fml_engine.contract.custom import EXTRAS
from fml_engine.contract.files import file_name, without_folders
from fml_engine.contract.identity import fingerprint, why_unknown
from support.paths import FIXTURES, ROOT

ONE = {"levels": [0], "episodes": 1, "workers": 1}
AGENT = "class Agent:\n    def act(self, state):\n        "


class Holder:
    def __init__(self, value):
        self.value = value

    def act(self, state):
        return self.value[0]


class Slotted:
    __slots__ = ("value",)

    def __init__(self, value):
        self.value = value


class Tensor:
    """As PyTorch's, whose pickle differs each time."""

    def __init__(self, value):
        self.value, self.address = value, random.random()

    def __array__(self, dtype=None, copy=None):
        return np.array(self.value)

    def detach(self):
        return self

    cpu = detach


class Guarded(Holder):
    def __init__(self, value):
        self.value, self.lock = value, threading.Lock()

    def __getstate__(self):
        return {}


def closure(value):
    return lambda seen: value


def class_with(value):
    class Local:
        def act(self, state):
            return value

    return Local


def cycle(value):
    ring = [value]
    return ring.append(ring) or ring


def chain(value):
    return functools.reduce(lambda rest, _: [rest], range(3000), value)


def script(text, name="f"):
    """As in a notebook, where no source can be found."""
    namespace = {"__name__": "__main__"}
    exec(dedent(text), namespace)
    return namespace[name]


@pytest.mark.parametrize(
    "make",
    [
        lambda n: Holder([0, n]),
        lambda n: Holder({"a": {n, "b"}}),
        lambda n: Holder(np.r_[np.zeros(2000), n, np.zeros(2000)]),
        lambda n: Holder(np.zeros((n, 2 // n))),
        lambda n: Holder(np.array([(1, n)], np.dtype("i1,i8", align=True))),
        lambda n: Holder(np.ma.array([1, 2], mask=[n == 1, False])),
        lambda n: Holder(pd.DataFrame({"a": [n], "b": ["x"]})),
        lambda n: Holder({Slotted(0), Slotted(n)}),
        lambda n: Holder(random.Random(n)),
        lambda n: Holder(np.random.default_rng(n).random),
        lambda n: Holder(fml.RHEA(length=n + 1)),
        lambda n: Holder([True, 1][n - 1]),
        lambda n: Holder([np.sin, np.cos][n - 1]),
        lambda n: Holder(n).act,
        lambda n: Tensor([n]),
        lambda n: functools.partial(max, n),
        lambda n: functools.partial(closure, value=n),
        lambda n: functools.cache(closure(n)),
        lambda n: lambda seen, weight=n: weight,
        lambda n: lambda seen, *, weight=n: weight,
        lambda n: (lambda seen: 1, lambda seen: 2)[n - 1],
        lambda n: script(f"W = [{n}]\ndef g(): return [W for _ in 'a']\ndef f(): return g()"),
        lambda n: script(f"class A:\n  @property\n  def p(self): return {n}\nclass f(A): pass"),
        lambda n: script(f"import random\nR = random.Random({n})\ndef f(): return R.random()"),
        lambda n: script(f"import enum\nclass f(enum.Enum): A = {n}"),
        lambda n: script(f"import typing\nclass f(typing.NamedTuple): a: int = {n}"),
        lambda n: script(f"import dataclasses as d\nf = d.make_dataclass('f', [('a', int, {n})])"),
        lambda n: functools.update_wrapper(functools.partial(closure, n), closure),
        lambda n: numba.njit(closure(n)),
        lambda n: np.vectorize(closure(n)),
        Guarded,
        closure,
        class_with,
        cycle,
        chain,
    ],
)
def test_a_fingerprint_is_equal_for_the_same_thing_alone(make):
    assert fingerprint(make(1)) == fingerprint(make(1)) != fingerprint(make(2))


def test_what_a_function_does_not_read_does_not_count():
    text = "from random import choice\nOTHER = {}\n{}def f(): return choice('ab')"
    first = fingerprint(script(text.format(1, "")))
    random.random()
    assert fingerprint(script(text.format(2, "\n\n"))) == first


@pytest.mark.parametrize(
    ("thing", "cause"),
    [
        (Holder(threading.Lock()), "it holds a _thread.lock"),
        (Holder(it for it in "ab"), "it holds a builtins.generator"),
        (script("def f(text): return eval(text)"), "it calls eval in f"),
        (script("import importlib\ndef f(a): importlib.import_module(a)"), "it calls import_m"),
        (script("import sys\ndef f():\n  sys.path += ['a']\n  import far"), "it changes sys.path"),
    ],
)
def test_what_cannot_be_read_is_the_same_as_nothing(thing, cause):
    assert fingerprint(thing) != fingerprint(thing)
    assert why_unknown(fingerprint(thing)).startswith(cause)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Write files, and forget their modules as a new process would."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
            (tmp_path / name).write_text(text)
        for name, module in list(sys.modules.items()):
            if str(tmp_path) in str(getattr(module, "__spec__", "")):
                del sys.modules[name]
        sys.path_importer_cache.clear()

    yield write
    write({})


@pytest.mark.parametrize(
    ("files", "edited"),
    [
        ({"mine.py": f"import a\n{AGENT}return a.KEY"}, "a.py"),
        ({"mine.py": f"import a\n{AGENT}pass", "a.py": "def f():\n  import b"}, "b.py"),
        ({"mine.py": f"{AGENT}from p.q import a"}, "p/q/a.py"),
        ({"mine.py": "from p.a import Agent", "p/a.py": f"{AGENT}from . import b"}, "p/b.py"),
        ({"mine.py": f"import p.q.a\n{AGENT}pass", "p/q/a.py": "from ..b import *"}, "p/b.py"),
        ({"mine.py": f"import p.a\n{AGENT}pass", "p/a.py": ""}, "p/__init__.py"),
        ({"mine.py": f"import colorsys\n{AGENT}pass"}, "colorsys.py"),
        ({"mine.py": f"W = open('w').read()\n{AGENT}return W"}, "w"),
        ({"mine.py": f"{AGENT}pass\n    def __init__(s): s.w = open('w').read()"}, "w"),
        ({"mine.py": f"{AGENT}return open('w.txt').read()"}, "w.txt"),
        ({"mine.py": f"{AGENT}return open('w').read()"}, "w"),
        ({"mine.py": f"{AGENT}return open('a/b/w.txt').read()"}, "a/b/w.txt"),
        ({"mine.py": f"import os\n{AGENT}open(os.path.join('d', 'e', 'w.txt'))"}, "d/e/w.txt"),
        ({"mine.py": f"{AGENT}rows = open('w.txt')\n        return dict(rows)['x']"}, "w.txt"),
        ({"mine.py": f"import pathlib\nA = pathlib.Path('a/b')\n{AGENT}open(A / 'v')"}, "a/b/v"),
        ({"mine.py": AGENT + "open(f'{state.name}.txt')"}, "w.txt"),
        ({"mine.py": AGENT + "open(f'a/w_{state.level}.txt')"}, "a/w_3.txt"),
        ({"mine.py": AGENT + "open('a/%d.txt' % state.level)"}, "a/3.txt"),
        ({"mine.py": f"import glob\n{AGENT}map(open, glob.glob('a/*.txt'))"}, "a/w.txt"),
    ],
)
def test_an_edit_to_what_an_agent_imports_or_reads_makes_another(
    project, monkeypatch, files, edited
):
    def settings(text):
        monkeypatch.delitem(sys.modules, "colorsys", raising=False)
        project(files | {edited: text, "unrelated.py": str(random.random())})
        return resolve_agents("mine:Agent", None, None)[0].settings

    assert settings("KEY = 1") == settings("KEY = 1") != settings("KEY = 2")


@pytest.mark.parametrize(
    ("body", "change"),
    [
        ("return KEY", "mine.KEY = 'UP'"),
        ("return self.key", "mine.Agent.key = 'UP'"),
        ("return TABLE[0]", "mine.TABLE[0] = 'UP'"),
        ("return choose()", "mine.choose = lambda: 'UP'"),
        ("import later; return later.KEY", "import later; later.KEY = 'UP'"),
    ],
)
def test_what_a_script_sets_in_a_module_holds_in_the_workers(project, body, change):
    values = "KEY = 'NIL'\nTABLE = [KEY]\ndef choose(): return 'NIL'\n"
    project({"mine.py": f"{values}{AGENT}{body}\n    key = 'NIL'", "later.py": values})
    exec(f"import mine\n{change}", {"__name__": "__main__"})
    found = fml.compare("crates", "mine:Agent", **ONE)
    assert found.replay(found.episodes.id[0])[1].last_action == "UP"


def test_an_installed_library_goes_by_its_source(project):
    record = {"lib-1.dist-info/RECORD": "lib/a.py,,", "lib-1.dist-info/METADATA": "Version: 1"}
    found = []
    for text in "1", "1", "2":
        project(record | {"lib/__init__.py": "", "lib/a.py": text})
        found.append(fingerprint(script("def f():\n  import lib")))
    assert (found[0] == found[1] != found[2], sources.is_custom_module("lib")) == (True, False)


def test_an_agent_that_logs_and_draws_by_chance_stays_the_same(project, monkeypatch):
    text = f"""import os, random\nSHARED = random.Random()
{AGENT}open("log.txt", "a").write(os.environ["MODE"] + str(SHARED))
    def __init__(self): self.random = random.Random()"""
    found = []
    for mode in "aab":
        monkeypatch.setenv("MODE", mode)
        project({"mine.py": text, "log.txt": str(found)})
        found += [it.settings for it in resolve_agents("mine:Agent", None, None)]
    assert found[0] == found[1] != found[2]


def test_an_agent_that_reads_one_file_stays_the_same_beside_those_that_it_writes(project):
    text = AGENT + "open(f'logs/{state}.csv', 'w')\n    def reset(self): open('a/w.txt').read()"
    found = []
    for name in "ab":
        others = dict.fromkeys([f"logs/{name}.csv", f"a/{name}.txt", "b/w.txt"], name)
        project({"mine.py": text, "a/w.txt": "1", **others})
        found += [it.settings for it in resolve_agents("mine:Agent", None, None)]
    assert found[0] == found[1]


def test_a_named_partial_is_made_again(project):
    text = f"{AGENT}return self.key\n    def __init__(self, key): self.key = key\n"
    project({"mine.py": f"{text}import functools\nup = functools.partial(Agent, 'UP')"})
    (agent,) = resolve_agents("mine:up", None, None)
    assert remake(agent, 0).act(fml.load_game("crates").reset()) == "UP"


def test_a_fingerprint_is_the_same_in_another_process_and_folder(tmp_path):
    text = """
        import dataclasses, pathlib, numpy, helper
        from fml_engine.contract.identity import fingerprint
        HERE = pathlib.Path(__file__).parent
        @dataclasses.dataclass
        class Agent:
            keys: set
            rule: object = helper.rule
            def act(self, state):
                return state in {"a", "b", "c"} and numpy.loadtxt(HERE / "w.txt")
        print(fingerprint(Agent({"UP", "DOWN", ("LEFT", "RIGHT"), Agent})))
    """
    printed = []
    for seed, newline in ("1", "\n"), ("2", "\r\n"):
        (folder := tmp_path / seed).mkdir()
        (folder / "main.py").write_text(dedent(text), newline=newline)
        (folder / "helper.py").write_text("def rule():\n    return 1\n", newline=newline)
        (folder / "w.txt").write_text("1")
        environment = os.environ | {"PYTHONHASHSEED": seed}
        printed += [subprocess.check_output([sys.executable, folder / "main.py"], env=environment)]
    assert printed[0] == printed[1]


def cart():
    return gymnasium.make("CartPole-v1")


@pytest.mark.parametrize(
    "load",
    [
        lambda n: fml.load_game(lambda: ClipReward(cart(), 0, n / 10)),
        lambda n: fml.load_game(ClipReward(cart(), 0, n / 10)),
        lambda n: fml.load_game(RecordEpisodeStatistics(TransformReward(cart(), closure(n)))),
        lambda n: fml.load_game("CartPole-v1", win=closure(n)),
        lambda n: fml.load_game("CartPole-v1", loss=functools.partial(max, n)),
        lambda n: fml.load_game("MiniGrid-GoToDoor-5x5-v0", max_ticks=n),
    ],
)
def test_an_environment_is_known_by_all_that_it_is_made_of(load):
    assert load(1).digest == load(1).digest != load(2).digest


def test_an_edited_environment_is_not_resumed(project):
    def collect(limit):
        text = "import gymnasium as g\nfrom limits import TOP\n"
        text += "def make(): return g.wrappers.ClipReward(g.make('CartPole-v1'), 0, TOP)"
        project({"world.py": text, "limits.py": f"TOP = {limit}"})
        return fml.collect(fml.load_game("gym:world:make"), steps=4, policy="random", out="logs")

    assert collect(0.5).to_frame().reward.sum() == collect(0.5).to_frame().reward.sum() == 2
    with pytest.raises(fml.InputError, match="made with other rules"):
        collect(0.25)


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


def test_collect_resumes_for_the_same_policy_alone(tmp_path):
    def collect(policy, out):
        return fml.collect(fml.load_game("crates"), steps=3, policy=policy, out=tmp_path / out)

    for out, make in enumerate([lambda n: Holder(["UP", n]), lambda n: fml.RHEA(calls=n)]):
        same = make(1)
        assert len(collect(same, str(out))) == len(collect(same, str(out))) == 3
        with pytest.raises(fml.InputError, match="your agent with other code or data"):
            collect(make(2), str(out))
    collect(unknown := Holder(["UP", threading.Lock()]), "lock")
    with pytest.raises(fml.InputError, match=r"cannot be recognised, as it holds a _thread\.lock"):
        collect(unknown, "lock")
    assert len(fml.load_dataset(tmp_path / "lock")) == 3


@pytest.fixture
def edit_fml(project, monkeypatch):
    """One more package stands in for a file of fml's, which no test may change."""
    monkeypatch.setattr(sources, "PACKAGES", (*sources.PACKAGES, "fml_more"))

    def edit(text):
        project({"fml_more/__init__.py": "", "fml_more/deep/part.py": text})
        monkeypatch.setattr(sources, "_first_read", [])

    edit("1")
    return edit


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


def test_a_process_under_which_fml_is_edited_is_neither_old_nor_new(edit_fml):
    old = sources.fml_code()
    Path("fml_more/deep/part.py").write_text("2")
    mixed = sources.fml_code()
    edit_fml("2")
    assert len({old, mixed, sources.fml_code()}) == 3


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


@pytest.mark.parametrize(
    "name", ["../x", "/x", "..", ".", "a\\..\\b", "C:x", "~", "a\0", "é" * 300]
)
def test_a_name_is_one_part_of_a_path(name, tmp_path):
    (tmp_path / file_name(name)).mkdir()
    assert [it.name for it in tmp_path.iterdir()] == [file_name(name)]
    assert file_name(name) not in (name, file_name(f"{name}/"), file_name(name + "\\"))
    rules, level = (it.read_text() for it in files_of(find_game("crates"))[:2])
    game = fml.parse_game(rules, [level] * 2, name=name)
    plan = make_plan(game, "rhea", "tree", None, 1, 0, 5, None, tmp_path)
    assert plan.game_plans[0].models[0].file.parent == tmp_path


def test_a_game_called_two_dots_is_collected_inside_the_folder(command):
    rules, level = files_of(find_game("crates"))[:2]
    shutil.copy(rules, "...txt"), shutil.copy(level, ".._lvl0.txt")
    small = "--steps", 3, "--policy", "random", "--workers", 1
    assert command("collect", "...txt", "crates", *small, "--out", "a/b").code == 0
    assert (os.listdir("a"), len(list(Path("a/b").glob("*/manifest.json")))) == (["b"], 2)


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("/home/a b/m.fml", "m.fml"),
        (r"a:B,w=C:\Users\me\w.npy,v=/v/w,u=rel/u", "a:B,w=w.npy,v=w,u=rel/u"),
        ("OSError: no file '/home/me/w' in 1 / 2 / 3", "OSError: no file 'w' in 1 / 2 / 3"),
    ],
)
def test_folders_are_cut_from_absolute_paths(text, short):
    assert without_folders(text) == short


def test_model_files_are_labelled_by_as_few_folders_as_tell_them_apart(tmp_path):
    paths = [tmp_path / it for it in ("a/m.fml", "b/m.fml", "n.fml")]
    for path, kind in zip(paths, ("tree", "rules", "bayes"), strict=True):
        path.parent.mkdir(exist_ok=True)
        shutil.copy(FIXTURES / f"objects-1-{kind}.fml", path)
    (game,) = fml.load_model(paths[0]).data_.games
    (game_plan,) = make_plan(game, "rhea", paths, None, 1, 0, 5, None, Path()).game_plans
    assert [it.label for it in game_plan.models] == ["a/m.fml", "b/m.fml", "n.fml"]


@pytest.mark.parametrize(
    "name", ["keyhunt", *(pytest.param(it, marks=pytest.mark.slow) for it in ("lanterns", "duel"))]
)
def test_a_results_file_names_no_folder_and_needs_none(tmp_path, name):
    (old := tmp_path / "private").mkdir()
    path = find_game(name)
    game = old / "mine" if path.is_dir() else old / f"mine{path.suffix}"
    for file in files_of(path):
        target = game / file.name if path.is_dir() else old / file.name.replace(name, "mine")
        target.parent.mkdir(exist_ok=True)
        shutil.copy(file, target)
    first = fml.compare([game, "crates"], "random", **ONE, out=old / "a.sqlite").episodes
    content = (old / "a.sqlite").read_bytes()
    assert (b"private" in content, b"fml_engine" in content) == (False, False)
    new = old.rename(tmp_path / "moved")
    again = fml.compare([new / game.name, "crates"], "random", **ONE, out=new / "a.sqlite")
    assert again.episodes.equals(first)
    merged = fml.merge_comparisons([new / "a.sqlite"], tmp_path / "b.sqlite")
    shutil.rmtree(new)
    assert [merged.replay(it)[-1].tick for it in merged.episodes.id] == list(first.ticks)


def test_the_searches_that_played_are_stored(command):
    game = fml.load_game("CartPole-v1", max_ticks=3)
    moves = fml.play(game, fml.MCTS(calls=20)).algorithms
    found = fml.compare(game, ["mcts", "random"], calls=20, **ONE, out="a.sqlite")
    merged = fml.merge_comparisons(["a.sqlite"], "b.sqlite")
    assert sum(moves.values()) == 3
    assert json.loads(found.episodes.algorithms[0]) == json.loads(merged.episodes.algorithms[0])
    entrants = json.loads(command("compare", "b.sqlite", "--json").out)["entrants"]
    assert [it["algorithms"] for it in entrants] == [moves, None]


def test_the_hint_for_an_extra_names_what_the_project_requires():
    text = (ROOT / "pyproject.toml").read_text()
    extras = tomllib.loads(text)["project"]["optional-dependencies"]
    for extra, needed in EXTRAS.items():
        parts = (extras[it[12:-1]] if it.startswith("fml-") else [it] for it in extras[extra])
        assert needed == [it for part in parts for it in part]


def test_retention_is_not_taken_over_the_random_play_of_another_fml():
    episodes = fml.load_comparison(FIXTURES / "comparison-1.sqlite").episodes
    assert summarise(episodes).entrants[1].retention_over_random
    episodes.loc[episodes.agent == "random", "agent_settings"] = '{"fml_code": "other"}'
    assert summarise(episodes).entrants[1].retention_over_random is None


def test_a_clusters_worker_with_an_edited_fml_plays_nothing(edit_fml):
    from fml.workers import cluster

    ours = cluster.build_id()
    edit_fml("2")
    future = SimpleNamespace(result=lambda: cluster.perform(ours, b"", b""))
    with pytest.raises(fml.InputError, match="a worker has fml"):
        cluster.result_of(future, ours)
