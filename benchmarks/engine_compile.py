"""Seconds to compile the whole VGDL engine, in a new process with an empty cache.

python benchmarks/engine_compile.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GAME = (
    Path(__file__).resolve().parents[1] / "tests" / "engine" / "vgdl" / "wasps.txt"
)  # it has path-finding
USE_EVERY_ENTRY = """
import sys, time
import numpy as np
import fml
from fml_engine.contract.compiled.facts import FACTS

state = fml.load_game(sys.argv[1]).reset().copy()
state.step("NIL")
state.observe()
state.interface.hash(state.context, state.buffer)
state.interface.describe(state.context, state.buffer, np.zeros(FACTS.itemsize, np.uint8))
print(time.process_time())
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        for name in ("cold", "warm"):
            start = time.perf_counter()
            cpu = subprocess.check_output(
                [sys.executable, "-c", USE_EVERY_ENTRY, GAME],
                env=os.environ | {"NUMBA_CACHE_DIR": cache},
            )
            elapsed = time.perf_counter() - start
            print(f"{name}: {float(cpu):.1f} s of CPU time, {elapsed:.1f} s on the clock")


if __name__ == "__main__":
    main()
