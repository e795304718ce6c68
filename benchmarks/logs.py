"""Time the reading of a long log with arrays in its cells, and fits on many sensors."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import fml


def write_long_log(path: Path, rows: int) -> None:
    """Write a replay buffer of four real sensors, as pandas prints NumPy's arrays."""
    random = np.random.default_rng(0)
    states, done = random.normal(size=(rows + 1, 4)), random.random(rows) < 0.02
    nexts = np.where(done[:, None], random.normal(size=(rows, 4)), states[1:])
    obs, next_obs = (
        ["[{:11.8f} {:11.8f} {:11.8f} {:11.8f}]".format(*row) for row in it.tolist()]
        for it in (states[:-1], nexts)
    )
    columns = {"obs": obs, "action": random.integers(2, size=rows), "reward": 1.0}
    pd.DataFrame(columns | {"next_obs": next_obs, "done": done}).to_csv(path, index=False)


def wide_log(sensors: int, rows: int, whole: bool) -> fml.Dataset:
    """Return a noisy ring, in which each sensor follows itself, its neighbour and the action."""
    random, steps = np.random.default_rng(0), []
    for row in range(rows):
        if row % 100 == 0:
            x = random.integers(5, size=sensors) if whole else random.normal(size=sensors)
        action, left = random.integers(3), np.roll(x, 1)
        if whole:
            noisy = np.where(random.random(sensors) < 0.1, random.integers(5, size=sensors), x)
            y = np.where(left > 2, (x + action) % 5, noisy)
        else:
            y = 0.9 * x + 0.1 * (left + action - 1) + random.normal(0, 0.01, sensors)
        steps.append({"episode": row // 100, "s": x, "a": action, "r": -abs(y[0]), "sp": y})
        x = y
    return fml.load_dataset(steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the long log")
    parser.add_argument("--sensors", type=int, nargs="*", default=[20, 100, 200, 400])
    parser.add_argument("--steps", type=int, default=10_000, help="of each wide log")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_long_log(path := Path(folder, "log.csv"), arguments.rows)
        script = (
            "import fml, sys; fml.load_dataset(sys.argv[1]);"
            "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
        )
        peak = int(subprocess.check_output([sys.executable, "-c", script, path]))
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = used.ru_utime + used.ru_stime
    print(f"{arguments.rows:,} rows: {seconds:.1f} CPU seconds, {peak / 1e6:.2f} GB")
    fml.TreeModel().fit(wide_log(2, 300, whole=False))  # loads the libraries and the machine code
    for sensors in arguments.sensors:
        for whole in (False, True):
            data, start = wide_log(sensors, arguments.steps, whole), time.process_time()
            fml.TreeModel().fit(data)
            kind = "whole" if whole else "real"
            print(f"{sensors} {kind} sensors: {time.process_time() - start:.1f} CPU seconds")


if __name__ == "__main__":
    main()
