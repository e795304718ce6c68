"""An agent's settings cover the code and the files that it uses."""

import random
import sys

import pytest

import fml
from fml.agents.spec import remake, resolve_agents
from support.custom_code import AGENT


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
