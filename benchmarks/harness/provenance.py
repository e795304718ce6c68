"""The commit, the hardware and the date of a measurement."""

import platform
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import fml
from fml.workers.machine import usable_cores
from fml_engine.contract.errors import InputError
from harness import paths

# What a figure depends on. Committing new figures or prose does not start a run afresh.
CODE = (
    *("fml", "engine", "search", "datasets", "pyproject.toml", "benchmarks"),
    *(":!benchmarks/results", ":!benchmarks/results.md.jinja", ":!benchmarks/targets.csv"),
)


def require_this_checkout() -> None:
    if (found := Path(fml.__file__).resolve().parents[1]) != paths.REPOSITORY:
        raise InputError(f"fml is imported from {found}; install this checkout with pip install -e")


def clean_commit() -> str:
    """Return the last commit that changed the code, which must have no uncommitted changes."""
    if changes := _git("status", "--porcelain", "--", *CODE):
        raise InputError(f"a figure must name its commit, so commit these changes:\n{changes}")
    return _git("log", "-1", "--format=%h", "--abbrev=7", "--", *CODE)


def stamp(commit: str | None) -> dict[str, str]:
    """Return the columns that say where a row comes from. A tiny run has no commit."""
    if commit and clean_commit() != commit:
        raise InputError(f"the code is no longer that of {commit}; start again")
    return {
        "commit": commit or "none",
        "date": datetime.now(UTC).date().isoformat(),
        "hardware": _hardware(),
        "source": "measured" if commit else "tiny run",
    }


def _hardware() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    processor = next(names, platform.processor() or platform.machine())
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"{processor}, {usable_cores()} cores, {system}"


def _git(*arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=paths.REPOSITORY, capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"cannot find the commit: {done.stderr.strip()}; run in a git clone")
    return done.stdout.rstrip()
