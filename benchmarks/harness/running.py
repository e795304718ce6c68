"""Run a benchmark: each case in a process of its own, and stored as soon as it ends."""

import importlib
import json
import multiprocessing
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fml.workers.machine import usable_cores
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import write_atomically
from harness import provenance
from harness.catalogue import Benchmark
from harness.results import PROVENANCE, Row


def run(
    benchmark: Benchmark, work: Path, commit: str | None, workers: int | None
) -> list[Row] | None:
    """Measure the cases that `work` lacks, and return all rows. None means that a case failed."""
    cases, start = benchmark.case_names(), _cpu_seconds()
    missing = [case for case in cases if not _file_of(benchmark, case, work).exists()]
    done = len(cases) - len(missing)
    print(f"{benchmark.name}: {done} of {len(cases)} cases are stored", flush=True)
    if missing and not (benchmark.fresh or benchmark.compare):
        _warm_up()
    for case, succeeded in _in_processes(benchmark, missing, work, commit, workers):
        done += succeeded
        minutes = (_cpu_seconds() - start) / 60
        ending = f"{case} {'is done' if succeeded else 'FAILED'}, after {minutes:.2f} CPU minutes"
        print(f"{benchmark.name}: {done} of {len(cases)}; {ending}", flush=True)
    if done < len(cases):
        return None
    files = (_file_of(benchmark, case, work) for case in cases)
    rows = [row for file in files for row in json.loads(file.read_text())]
    return [*(_summary(name, rows) for name in benchmark.summaries), *rows]


def _in_processes(
    benchmark: Benchmark, cases: list[str], work: Path, commit: str | None, workers: int | None
) -> Iterator[tuple[str, bool]]:
    """Yield each case as it ends, and whether it succeeded."""
    context = multiprocessing.get_context("spawn" if benchmark.fresh else "fork")
    at_once = (workers or usable_cores()) if benchmark.parallel else 1
    waiting, running = cases[::-1], {}
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                stamp, case = provenance.stamp(commit), waiting.pop()
                arguments = benchmark, case, work, stamp, workers
                (process := context.Process(target=_measure, args=arguments)).start()
                running[process.sentinel] = case, process
            for sentinel in wait(list(running)):
                case, process = running.pop(sentinel)
                process.join()
                yield case, process.exitcode == 0
    finally:
        for _, process in running.values():
            process.terminate()
            process.join()


def _measure(
    benchmark: Benchmark, case: str, work: Path, stamp: dict[str, str], workers: int | None
) -> None:
    """Store a case's rows. A measure keeps its own files in the current folder, `work`."""
    work.mkdir(parents=True, exist_ok=True)
    os.chdir(work)
    warnings.simplefilter("ignore", UserWarning)  # of the games' oddities, and of unseen types
    try:
        if benchmark.compare:
            found = _function("comparisons.compare")(case, workers=workers, **benchmark.options)
        else:
            found = _function(benchmark.measure)(case, **benchmark.options)
    except (InputError, FileNotFoundError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    rows = [{"case": case} | row | stamp for row in (found if isinstance(found, list) else [found])]
    write_atomically(_file_of(benchmark, case, work), json.dumps(rows).encode())


def _summary(name: str, rows: list[Row]) -> Row:
    function = _function(name if "." in name else f"summaries.{name}")
    stamp = {key: "; ".join(sorted({row[key] for row in rows})) for key in PROVENANCE}
    return {"case": name.rpartition(".")[2]} | function(rows) | stamp


def _function(name: str) -> Callable[..., Any]:
    module, _, function = name.rpartition(".")
    return getattr(importlib.import_module(f"measures.{module}"), function)


@cache
def _warm_up() -> None:
    _function("rollouts.warm_up")()


def _file_of(benchmark: Benchmark, case: str, work: Path) -> Path:
    return work / "cases" / benchmark.name / f"{quote(case, safe='')}.json"


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
