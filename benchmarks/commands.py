"""The `fml` command in a process of its own, measured."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # at the peak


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
