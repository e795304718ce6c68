"""Compiling ahead, in several processes."""

import importlib
import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import fml
from fml.agents import first_use
from fml.workers import compiling
from fml_engine.contract.compiled import cache
from fml_engine.contract.compiled.jit import Entry
from fml_engine.contract.errors import InputError
from fml_search.registry import SINGLE_PLAYER
from fml_search.searcher import compiled_packages

SOURCE = """
from fml_engine.contract.compiled.jit import entry

@entry()
def double(number: int) -> int:
    return 2 * number
"""
# It has no `if __name__ == "__main__"`.
SCRIPT = """
from fml.workers.compiling import compile_packages

print("started")
compile_packages(["parts"])
from parts import first, second

print(first.double(1), second.double(2), len(first.double.stats.cache_misses))
"""


@pytest.fixture
def start(tmp_path):
    """Return a function that starts the script, on a package of two modules and an empty cache."""
    (tmp_path / "parts").mkdir()
    for name, text in {"__init__": "", "first": SOURCE, "second": SOURCE}.items():
        (tmp_path / "parts" / f"{name}.py").write_text(text)
    (tmp_path / "script.py").write_text(SCRIPT)
    return lambda: subprocess.Popen(
        [sys.executable, tmp_path / "script.py"],
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A background shell hands SIGINT down ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def test_a_script_finds_its_code_compiled_by_other_processes(start):
    printed, said = start().communicate()
    assert printed == "started\n2 4 0\n"
    assert said.count("is compiling") == len(said.splitlines()) == 1


def test_without_a_cache_the_script_compiles_for_itself(start, tmp_path):
    (tmp_path / "cache").write_text("a file in its place")
    printed, said = start().communicate()
    assert printed == "started\n2 4 1\n"
    assert said.count("cannot keep compiled code") == 1


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_script(start, tmp_path, ending):
    begun = tmp_path / "begun"
    endless = f"import time\nopen({str(begun)!r}, 'w').close()\ntime.sleep(600)\n{SOURCE}"
    (tmp_path / "parts" / "first.py").write_text(endless)
    script = start()
    while not begun.exists():
        assert script.poll() is None
        time.sleep(0.05)
    assert psutil.Process(script.pid).children()
    script.send_signal(ending)
    script.communicate(timeout=60)  # the pipes close only when all who share them have ended
    assert script.returncode == -ending


def test_every_entry_is_found_and_can_be_compiled_ahead():
    modules = compiling.all_modules()
    assert "fml_engine.vgdl.kernels.tick" in [it.name for it in modules]
    for module in modules:
        values = vars(importlib.import_module(module.name)).values()
        entries = [it for it in values if isinstance(it, Entry) and it.__module__ == module.name]
        assert sorted(it.__name__ for it in entries) == sorted(module.entries)
        for entry in entries:
            assert entry.expected_arguments(), f"give {entry.__name__} its types as `ahead`"


def test_a_job_asks_for_packages_that_exist_and_only_for_its_own(monkeypatch):
    asked = []
    monkeypatch.setattr(first_use, "compile_packages", asked.extend)
    game = fml.load_game("crates")
    first_use.compile_for(game, fml.RHEA())
    assert {it.partition(".")[0] for it in asked} == {"fml_engine", "fml_search"}
    assert [it for it in asked if "search" in it] == ["fml_search.compiled.rhea"]
    for make in SINGLE_PLAYER.values():
        assert compiled_packages(make())
        first_use.compile_for(game, make(), learning=True)
    assert set(asked) <= {it.name.rpartition(".")[0] for it in compiling.all_modules()}


def test_the_command_leaves_nothing_missing():
    printed = subprocess.check_output([sys.executable, "-m", "fml", "compile", "--json"])
    assert json.loads(printed)["cache"] == str(cache.root())
    assert not [name for module in compiling.all_modules() for name in module.missing]


def test_the_command_refuses_a_cache_that_it_cannot_fill(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(cache, "root", lambda: tmp_path / "file" / "fml")
    with pytest.raises(InputError, match=r"cannot keep compiled code .* set NUMBA_CACHE_DIR"):
        compiling.compile_everything()
