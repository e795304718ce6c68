"""The time to read a long log, and to fit on many sensors."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import fml
from harness.results import Row

_LOADING = (
    "import fml, sys, time; fml.load_dataset(sys.argv[1]);"
    "print(time.process_time(), open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
)


def loading(kind: str, rows: int = 1_000_000) -> Row:
    """Return the CPU time and the peak memory of a process that loads a CSV file."""
    write = {"columns": _write_columns, "arrays": _write_arrays}[kind]
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "log.csv"), rows)
        seconds, kilobytes = subprocess.check_output([sys.executable, "-c", _LOADING, path]).split()
    return {"seconds": float(seconds), "gigabytes": int(kilobytes) / 1e6}


def fitting(sensors: str, rows: int = 10_000) -> Row:
    """Return the CPU seconds of a fit on real sensors, and on whole numbers."""
    fml.TreeModel().fit(_wide_log(2, 300, whole=False))  # loads the libraries and the machine code
    row = {}
    for kind in "real", "whole":
        data, start = _wide_log(int(sensors), rows, kind == "whole"), time.process_time()
        fml.TreeModel().fit(data)
        row[f"{kind}_seconds"] = time.process_time() - start
    return row


def _write_columns(path: Path, rows: int) -> None:
    """Write a log of 20 real sensors, each in its own column."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 20)).round(6)).add_prefix("x")
    frame = frame.assign(episode=np.arange(rows) // 100, step=np.arange(rows) % 100)
    frame = frame.assign(action=random.integers(4, size=rows), reward=random.random(rows))
    frame.to_csv(path, index=False)


def _write_arrays(path: Path, rows: int) -> None:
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


def _wide_log(sensors: int, rows: int, whole: bool) -> fml.Dataset:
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
