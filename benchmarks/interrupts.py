"""Seconds from Ctrl-C to the end of each long command, at random moments of its first seconds."""

import random
import signal
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from commands import cost_of, start

TRIES = 3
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


def seconds_to_stop(line: str, after: float, **environment: str) -> float | None:
    """None if the command had ended by then."""
    child = start(*line.split(), **environment)
    time.sleep(after)
    began = time.monotonic()
    child.send_signal(signal.SIGINT)
    assert child.wait() in (0, 130), line
    return time.monotonic() - began if child.returncode else None


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # children would inherit "ignore"
    chance = random.Random(0)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        cost_of("collect", "gallery", "--steps", 50_000, "--policy", "random", "--out", "logs")
        cost_of("fit", "logs", "--out", "a.fml")
        games, agents = ("crates", "gallery", "thaw"), ("--agent", "rhea", "--agent", "sample")
        cost_of("compare", *games, *agents, "--calls", 5, "--episodes", 2, "--out", "a.sqlite")
        cases = [(line, 6, {}) for line in LINES]
        cases.append(("play gallery", 60, {"NUMBA_CACHE_DIR": str(Path(scratch, "empty"))}))
        for line, latest, environment in cases:
            found = [
                seconds_to_stop(line.format(n=n), chance.uniform(0.2, latest), **environment)
                for n in range(TRIES)
            ]
            cells = " ".join("ended" if it is None else f"{it:5.2f}" for it in found)
            print(f"{cells}  fml {line}{', while compiling' * bool(environment)}", flush=True)


if __name__ == "__main__":
    main()
