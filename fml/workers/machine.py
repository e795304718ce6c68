"""The cores and the memory that this process may use, in a container or a batch job too."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil


def usable_cores(root: Path = Path("/")) -> int:
    """Return the cores that this process may run on, within the quotas of its control groups."""
    process = psutil.Process()
    counts = [len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count()]
    for folder in _control_groups(root, "cpu"):
        match _numbers(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case quota, period if quota > 0 < period:
                counts.append(quota // period)
    return max(1, min(count or 1 for count in counts))


def usable_memory(root: Path = Path("/")) -> int:
    """Return the bytes of memory that this process may use."""
    names = "memory.max", "memory.limit_in_bytes"
    limits = (it for folder in _control_groups(root, "memory") for it in _numbers(folder, *names))
    return min([int(psutil.virtual_memory().total), *limits])


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """Yield the folders of this process's cgroups (v1 or v2), and of those above them."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                innermost = Path(path.lstrip("/"))
                for group in (innermost, *innermost.parents):
                    yield root / "sys/fs/cgroup" / controllers / group


def _numbers(folder: Path, *names: str) -> list[int]:
    """Read the integers in some files. One that is missing, or that says `max`, sets no limit."""
    numbers = []
    for name in names:
        with suppress(OSError, ValueError):
            numbers += [int(word) for word in (folder / name).read_text().split()]
    return numbers
