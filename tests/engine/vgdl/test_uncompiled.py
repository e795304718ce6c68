"""Kernels give the same states, byte for byte, when they run as plain Python."""

import os
import subprocess
import sys

import pytest

from support.paths import SUPPORT, WASPS


def assert_agreement(ticks, paths):
    script = SUPPORT / "transcript.py"
    command = [sys.executable, "-W", "ignore::UserWarning", script, str(ticks), *paths]
    compiled, uncompiled = (
        subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": off}).splitlines()
        for off in "01"
    )
    assert len(compiled) > ticks * len(paths) > 0
    assert compiled == uncompiled


@pytest.mark.slow
def test_a_game_with_a_little_of_everything():
    assert_agreement(60, [WASPS])


@pytest.mark.slow
def test_every_reference_game(reference_games):
    assert_agreement(10, reference_games)
