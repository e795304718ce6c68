"""A fingerprint is equal for the same code and data, and for nothing else."""

import functools
import os
import random
import subprocess
import sys
import threading
from pathlib import Path
from textwrap import dedent

import numba
import numpy as np
import pandas as pd
import pytest

import fml
from fml_engine.contract import sources
from fml_engine.contract.identity import fingerprint, why_unknown
from support.custom_code import Holder, closure, script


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


def test_an_installed_library_goes_by_its_source(project):
    record = {"lib-1.dist-info/RECORD": "lib/a.py,,", "lib-1.dist-info/METADATA": "Version: 1"}
    found = []
    for text in "1", "1", "2":
        project(record | {"lib/__init__.py": "", "lib/a.py": text})
        found.append(fingerprint(script("def f():\n  import lib")))
    assert (found[0] == found[1] != found[2], sources.is_custom_module("lib")) == (True, False)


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


def test_a_process_under_which_fml_is_edited_is_neither_old_nor_new(edit_fml):
    old = sources.fml_code()
    Path("fml_more/deep/part.py").write_text("2")
    mixed = sources.fml_code()
    edit_fml("2")
    assert len({old, mixed, sources.fml_code()}) == 3
