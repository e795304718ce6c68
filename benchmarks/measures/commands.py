"""The time and the memory of the `fml` command, in a process of its own."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from statistics import median
from typing import NamedTuple

from fml.common.defaults import STEPS, TEST_STEPS
from harness import suites
from harness.results import Row

LINES = [
    "run gallery",
    "collect gallery --out {n}",
    "fit logs --out {n}.fml --learner bayes",
    "evaluate a.fml gallery --steps 100000",
    "explain a.fml --decompose",
    "play gallery --ms 60000",
    "play causeway --ms 60000",
    "compare gallery orchard --agent mcts --model tree --out {n}.sqlite",
    "tune a.sqlite --published --out {n}.json",
    "cards selfplay --out {n}.jsonl",
]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # at the peak


def main_job(name: str, flags: str = "") -> Row:
    """Time `fml run`, after a short run has filled the compilation cache."""
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        game = suites.game_file(name)
        cost_of("run", game, "--steps", 1_000, "--calls", 20, "--episodes", 1, "--out", "short")
        return cost_of("run", game, *flags.split(), "--out", "timed")._asdict()


def starting(case: str, repeats: int = 15) -> Row:
    """Return the median seconds of Python with some arguments."""
    arguments = {
        "import fml": ["-c", "import fml"],
        "fml --help": ["-m", "fml", "--help"],
        "fml play, one call a move": ["-m", "fml", "play", "aliens", "--calls", "1"],
    }
    times = []
    for _ in range(repeats):
        began = time.monotonic()
        subprocess.run([sys.executable, *arguments[case]], capture_output=True, check=True)
        times.append(time.monotonic() - began)
    return {"seconds": median(times)}


def scaling(name: str, steps: int = STEPS, test_steps: int = TEST_STEPS) -> list[Row]:
    """Return the CPU time and peak memory of three commands, as usual and at ten times the size."""
    game = suites.game_file(name)
    usual, tenfold = (_costs(game, factor * steps, factor * test_steps) for factor in (1, 10))
    return [
        {
            "case": command,
            "seconds": usual[command].cpu_seconds,
            "megabytes": usual[command].megabytes,
            "tenfold_seconds": tenfold[command].cpu_seconds,
            "tenfold_megabytes": tenfold[command].megabytes,
        }
        for command in usual
    ]


def interrupts(_: str, steps: int = 50_000, tries: int = 3, latest: float = 6) -> list[Row]:
    """Return the longest time from Ctrl-C to the end of each long command, at random moments."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # children would inherit "ignore"
    chance, rows = random.Random(0), []
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        cost_of("collect", "gallery", "--steps", steps, "--policy", "random", "--out", "logs")
        cost_of("fit", "logs", "--out", "a.fml")
        games, agents = ("crates", "gallery", "thaw"), ("--agent", "rhea", "--agent", "sample")
        cost_of("compare", *games, *agents, "--calls", 5, "--episodes", 2, "--out", "a.sqlite")
        cases = [(line, latest, {}) for line in LINES]
        cases.append(("play gallery", 10 * latest, {"NUMBA_CACHE_DIR": f"{scratch}/empty"}))
        for line, last, environment in cases:
            found = [
                _seconds_to_stop(line.format(n=n), chance.uniform(0.2, last), **environment)
                for n in range(tries)
            ]
            longest = max((it for it in found if it is not None), default=None)
            rows.append({"case": line + ", compiling" * bool(environment), "seconds": longest})
    return rows


def start(*arguments: object, **environment: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-m", "fml", *map(str, arguments)],
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def cost_of(*arguments: object, **environment: str) -> Cost:
    began, child = time.monotonic(), start(*arguments, **environment)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: fml {' '.join(map(str, arguments))}")
    return Cost(time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def _costs(game: Path, steps: int, test_steps: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as scratch:
        data, model = Path(scratch, "data"), Path(scratch, "model.fml")
        return {
            "collect": cost_of("collect", game, "--steps", steps, "--out", data),
            "fit": cost_of("fit", data, "--out", model),
            "evaluate": cost_of("evaluate", model, game, "--steps", test_steps),
        }


def _seconds_to_stop(line: str, after: float, **environment: str) -> float | None:
    """None if the command had ended by then."""
    child = start(*line.split(), **environment)
    time.sleep(after)
    began = time.monotonic()
    child.send_signal(signal.SIGINT)
    assert child.wait() in (0, 130), line
    return time.monotonic() - began if child.returncode else None
