"""Kernels, which are compiled only as parts of their callers."""

import gc

import numba
import numpy as np
import pytest
from numba.core import event
from numba.core.errors import TypingError

from fml_engine.contract.compiled import cache
from fml_engine.contract.compiled.jit import Bytes, entry, inlined, kernel


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "root", lambda: tmp_path)


def test_a_kernel_is_compiled_once_for_all_literals_and_callers():
    @kernel
    def scale(number, factor):
        return number * factor

    @kernel
    def triple(number):
        return scale(number, 3)

    @entry()
    def both(number):
        return scale(number, 2) + scale(factor=5, number=number) + triple(number)

    with event.install_recorder("numba:run_pass") as passes:
        assert both(7) == 70
    names = [it.data["name"] for _, it in passes.buffer if it.is_start]
    assert sum(it.startswith("native_lowering") and "scale" in it for it in names) == 1


def test_entries_and_plain_numba_share_kernels_with_defaults():
    @kernel
    def clipped(number, most=9):
        return min(number, most)

    @inlined
    def total(numbers):
        return clipped(numbers[0]) + clipped(numbers[1], 20)

    @entry()
    def ours(numbers):
        return total(numbers)

    theirs = numba.njit(lambda numbers: total(numbers) + clipped(numbers[0]))
    assert [it(np.array([15, 25])) for it in (ours, theirs, total)] == [29, 38, 29]


def test_an_error_in_a_kernel_names_it_and_leaves_the_process_as_it_was():
    @kernel
    def broken(number):
        return number.missing

    @entry()
    def call(number):
        return broken(number)

    spell_out = numba.types.Record.__repr__
    with pytest.raises(TypingError, match="missing"):
        call(1)
    assert gc.isenabled()
    assert numba.types.Record.__repr__ is spell_out


def test_what_is_compiled_ahead_serves_the_call():
    @entry()
    def annotated(memory: Bytes, index: int, negated: bool) -> int:
        return -1 if negated else memory[index]

    @entry(ahead="f8[:, ::1],")
    def corner(table):
        return table[0, 0]

    for function, arguments in (
        (annotated, (np.ones(1, np.uint8), 0, False)),
        (corner, (np.ones((1, 1)),)),
    ):
        function.compile_ahead()
        assert len(function.signatures) == 1
        assert function(*arguments) == 1
        assert len(function.signatures) == 1
