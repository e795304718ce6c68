"""The cache of machine code: what is reused, and what is compiled again."""

import errno
import importlib.util
import logging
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
    monkeypatch.setattr(cache, "_root", lambda: tmp_path / "cache")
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
    (file,) = tmp_path.glob("cache/*/*")
    file.write_bytes(damage(file.read_bytes()))
    assert [compiles(), compiles()] == [True, False]


def test_a_full_disk_costs_one_warning_and_leaves_nothing(compiles, tmp_path, monkeypatch, caplog):
    def refuse(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", refuse)
    monkeypatch.setattr(logging.getLogger("fml"), "propagate", True)
    assert [compiles(), compiles()] == [True, True]
    assert caplog.text.count("cannot keep compiled code (No space left on device)") == 1
    assert not list(tmp_path.glob("cache/*/*"))


def test_another_cpu_has_a_folder_of_its_own(compiles, tmp_path, monkeypatch):
    assert compiles()
    codegen = type(cache.cpu_target.target_context.codegen())
    monkeypatch.setattr(codegen, "magic_tuple", lambda self: ("aarch64", "other", ""))
    assert compiles()
    assert len(list(tmp_path.glob("cache/*"))) == 2
