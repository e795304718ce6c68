"""The cache of machine code: what is reused, and what is compiled again."""

import errno
import importlib.util
import logging
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from fml_engine.contract.compiled import cache

SOURCE = """
from fml_engine.contract.compiled.jit import entry

@entry()
def double(number):
    return 2 * number
"""


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Return a function that loads and calls an entry anew, and tells whether it was compiled."""
    monkeypatch.setattr(cache, "root", lambda: tmp_path / "cache")
    (path := tmp_path / "doubling.py").write_text(SOURCE)

    def call():
        spec = importlib.util.spec_from_file_location("doubling", path)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        assert module.double(21) == 42
        return bool(module.double.stats.cache_misses)

    return call


def flip_a_bit(content):
    return content[:-99] + bytes([content[-99] ^ 1]) + content[-98:]


@pytest.mark.parametrize("damage", [lambda it: b"", lambda it: it[: len(it) // 2], flip_a_bit])
def test_a_damaged_file_is_compiled_again_and_replaced(compiles, tmp_path, damage):
    assert [compiles(), compiles()] == [True, False]
    (file,) = tmp_path.glob("cache/*/[!.]*")
    file.write_bytes(damage(file.read_bytes()))
    assert [compiles(), compiles()] == [True, False]


def test_a_full_disk_costs_one_warning_and_leaves_nothing(compiles, tmp_path, monkeypatch, caplog):
    def refuse(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", refuse)
    monkeypatch.setattr(logging.getLogger("fml"), "propagate", True)
    assert [compiles(), compiles()] == [True, True]
    assert caplog.text.count("cannot keep compiled code (No space left on device)") == 1
    assert not list(tmp_path.glob("cache/*/[!.]*"))


def test_another_cpu_has_a_folder_of_its_own(compiles, tmp_path, monkeypatch):
    assert compiles()
    codegen = type(cache.cpu_target.target_context.codegen())
    monkeypatch.setattr(codegen, "magic_tuple", lambda self: ("aarch64", "other", ""))
    assert compiles()
    assert len(list(tmp_path.glob("cache/*"))) == 2


def test_a_folder_that_cannot_be_made_costs_only_time(compiles, tmp_path):
    (tmp_path / "cache").write_text("a file in its place")
    assert [compiles(), compiles()] == [True, True]


def test_of_processes_that_start_together_from_other_folders_only_one_compiles(tmp_path):
    code = "import doubling as it; it.double(1); print(len(it.double.stats.cache_misses))"
    processes = []
    for name in "abc":
        (folder := tmp_path / name).mkdir()
        (folder / "doubling.py").write_text(SOURCE)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, "-c", code]
        processes.append(
            subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE)
        )
    assert sorted(int(it.communicate()[0]) for it in processes) == [0, 0, 1]


def age(path, days):
    os.utime(path, (time.time() - days * 24 * 3600,) * 2)


@pytest.mark.parametrize(
    ("room", "kept"), [(1000, [0, 0.9, 2, 29]), (35, [0, 0.9, 2]), (5, [0, 0.9])]
)
def test_pruning_goes_by_last_use_and_spares_the_last_day(tmp_path, monkeypatch, room, kept):
    monkeypatch.setattr(cache, "root", lambda: tmp_path)
    monkeypatch.setattr(cache, "KEPT_BYTES", room)
    folders = {days: tmp_path / f"{int(days * 10):016x}" for days in (29, 0, 31, 2, 0.9)}
    for days, folder in [*folders.items(), (99, tmp_path / "games")]:
        folder.mkdir()
        (folder / "code").write_bytes(bytes(10))
        age(folder, days)
    cache.prune()
    assert sorted(days for days, folder in folders.items() if folder.exists()) == kept
    assert (tmp_path / "games" / "code").exists()


def test_loading_counts_as_use_and_compiling_prunes(compiles, tmp_path):
    (old := tmp_path / "cache" / ("0" * 16)).mkdir(parents=True)
    age(old, 31)
    assert compiles()
    (folder,) = tmp_path.glob("cache/*")
    age(folder, 31)
    assert not compiles()
    cache.prune()
    assert folder.exists()
    assert not old.exists()
