"""What the first use costs. Run it on a quiet machine; it leaves your own cache alone.

    python benchmarks/engine_compile.py
    python benchmarks/engine_compile.py run

run      a short `fml run` with an empty cache, again, and then from a copy of fml in another folder
compile  `fml compile` with an empty cache
demo     `make demo` in a fresh clone of the last commit, with an empty cache

Each module's CPU time is printed as it is compiled. The longest bounds the time on many cores.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = "fml", "engine/fml_engine", "search/fml_search", "datasets/fml_datasets"
FML = sys.executable, "-m", "fml"
SHORT_RUN = "run", "keyhunt", "--steps", "1000", "--calls", "20", "--episodes", "1"


def timed(title: str, folder: Path, cache: Path, *command: object) -> float:
    """Run a command in a folder, print its times, and return its seconds on the clock."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": ""}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    words = list(map(str, command))
    subprocess.run(words, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{title}: {seconds:.1f} s on the clock, {cpu:.1f} s of CPU time", flush=True)
    return seconds


def install(folder: Path) -> Path:
    """Copy the packages to a folder and make their bytecode, as pip does."""
    for package in map(ROOT.joinpath, PACKAGES):
        shutil.copytree(package, folder / package.name, ignore=shutil.ignore_patterns("*.pyc"))
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
    return folder


def run(scratch: Path) -> None:
    first, second = install(scratch / "first"), install(scratch / "second")
    cold, warm, elsewhere = (
        timed(f"fml run, {title}", folder, scratch, *FML, *SHORT_RUN, "--out", title)
        for title, folder in (("cold", first), ("warm", first), ("elsewhere", second))
    )
    print(
        f"compiling for fml run: {cold - warm:.1f} s; in a second install {elsewhere - warm:.1f} s"
    )


def compile_all(scratch: Path) -> None:
    timed("fml compile", install(scratch / "first"), scratch, *FML, "compile")


def demo(scratch: Path) -> None:
    subprocess.run(["git", "clone", "--quiet", ROOT, scratch / "clone"], check=True)
    timed("make demo", scratch / "clone", scratch, "make", "demo")


def main() -> None:
    jobs = {"run": run, "compile": compile_all, "demo": demo}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", nargs="?", choices=list(jobs), help="by default all")
    chosen = parser.parse_args().job
    for name in [chosen] if chosen else jobs:
        with tempfile.TemporaryDirectory() as scratch:
            jobs[name](Path(scratch))


if __name__ == "__main__":
    main()
