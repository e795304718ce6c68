"""No kernel indexes out of bounds, in the traces, at the limits or in mutated games."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.paths import SUPPORT, TESTS, WASPS
from support.processes import assert_tests_pass

pytestmark = pytest.mark.slow
CHECKED = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
OVERRUN = """
import sys
import fml
from fml_engine.vgdl.kernels.limits import MAX_RULES
from fml_engine.vgdl.kernels.world import world_of

state = fml.load_game(sys.argv[1]).reset()
timer = world_of(state.context, state.buffer).timers.queue[0]
timer.due, timer.rule = 0, MAX_RULES
state.step("NIL")
"""


def test_the_check_reaches_arrays_inside_records():
    command = [sys.executable, "-c", OVERRUN, WASPS]
    run = subprocess.run(command, env=CHECKED, capture_output=True, text=True)
    assert "IndexError" in run.stderr


def test_every_trace_replays_with_bounds_checked(shared):
    def replay(root):
        command = [sys.executable, "-W", "ignore", SUPPORT / "replaying.py", root]
        run = subprocess.run(command, env=CHECKED, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(replay, [shared / "vgdl", shared / "vgdl" / "scrambled"]))


def test_the_tiny_and_the_mutated_games_pass_with_bounds_checked():
    topics = ("avatars", "bookkeeping_effects", "classes", "effects", "tick")
    files = [Path(__file__).with_name(f"test_{topic}.py") for topic in topics]
    files.append(TESTS / "test_fuzzing.py")
    assert_tests_pass("-m", "not slow", *files, NUMBA_BOUNDSCHECK="1")
