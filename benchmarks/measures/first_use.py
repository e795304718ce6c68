"""What the first use costs, by the clock. It needs idle cores, and leaves your own cache alone."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness.paths import REPOSITORY
from harness.results import Row

PACKAGES = "fml", "engine/fml_engine", "search/fml_search", "datasets/fml_datasets"
FML = sys.executable, "-m", "fml"
SHORT_RUN = "run", "keyhunt", "--steps", "1000", "--calls", "20", "--episodes", "1"


def compiling(_: str, empty_cache: bool = True) -> Row:
    """Time a short `fml run` with an empty cache, again, and from a copy of fml elsewhere."""
    with tempfile.TemporaryDirectory() as scratch:
        first, second = (_install(Path(scratch, name)) for name in ("first", "second"))
        cache = scratch if empty_cache else None
        cold, warm, elsewhere = (
            _seconds(folder, cache, *FML, *SHORT_RUN, "--out", title)
            for title, folder in (("cold", first), ("warm", first), ("elsewhere", second))
        )
    return {"seconds": cold - warm, "second_install_seconds": elsewhere - warm}


def make(target: str, dry_run: bool = False) -> Row:
    """Time a target of the Makefile in a fresh clone of the last commit, with an empty cache."""
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["git", "clone", "--quiet", REPOSITORY, f"{scratch}/clone"], check=True)
        flags = ["--dry-run"] if dry_run else []
        return {"seconds": _seconds(Path(scratch, "clone"), scratch, "make", *flags, target)}


def _seconds(folder: Path, cache: str | None, *command: str) -> float:
    environment = os.environ | {"PYTHONPATH": ""} | ({"NUMBA_CACHE_DIR": cache} if cache else {})
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def _install(folder: Path) -> Path:
    """Copy the packages to a folder and make their bytecode, as pip does."""
    for package in map(REPOSITORY.joinpath, PACKAGES):
        shutil.copytree(package, folder / package.name, ignore=shutil.ignore_patterns("*.pyc"))
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
    return folder
