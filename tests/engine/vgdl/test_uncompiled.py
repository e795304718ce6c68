"""Kernels give the same states, byte for byte, when they run as plain Python."""

import os
import subprocess
import sys

import pytest

from support.paths import SUPPORT


def assert_agreement(ticks, paths):
    script = SUPPORT / "transcript.py"
    command = [sys.executable, "-W", "ignore::UserWarning", script, str(ticks), *paths]
    compiled, uncompiled = (
        subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": off}).splitlines()
        for off in "01"
    )
    assert len(compiled) > ticks * len(paths) > 0
    assert compiled == uncompiled


def test_a_game_of_our_own(wasps):
    assert_agreement(60, [wasps])


@pytest.mark.slow
def test_every_reference_game(reference_games):
    assert_agreement(10, reference_games)
