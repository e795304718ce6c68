"""Jobs that each fill a folder, such as the runs of several games."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fml.workers.limits import Limits
from fml.workers.pool import open_pool
from fml.workers.tasks import Failure, Task
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import is_vacant, locked, write_atomically
from fml_engine.contract.state import Game

Files = dict[str, bytes]
_OURS = "frames/*.parquet", "manifest.json", "dataset/frames/*.parquet", "dataset/manifest.json"
_OURS_IN_ORDER = *_OURS, "model.fml", "results.json", "report.html"


class FolderJob(NamedTuple):
    function: Callable[..., Any]  # is given the game, the folder and the arguments
    game: Game
    folder: Path
    arguments: tuple[Any, ...]
    limits: Limits | None = None


def fill_folders(
    jobs: Sequence[FolderJob], workers: int, cluster: Any, progress: Callable[[int, int], None]
) -> list[Any]:
    """Return the answers in order. The first failure is raised once the other jobs are stored.

    A remote worker is sent what its folder holds, and sends back the whole of it at the end.
    """
    for folder in (job.folder for job in jobs if cluster is not None):
        ours = any(any(folder.glob(pattern)) for pattern in _OURS_IN_ORDER)
        if folder.is_file() or not (ours or is_vacant(folder)):
            raise InputError(f"{folder}: holds something else; choose another folder")
    answers: dict[int, Any] = {}
    with open_pool(min(workers, len(jobs)), cluster) as pool:
        progress(0, len(jobs))
        for ended in pool.run(enumerate(_tasks(jobs, pool.remote))):
            for number, answer in ended:
                if pool.remote and not isinstance(answer, Failure):
                    answer, files = answer
                    with locked(jobs[number].folder):
                        _write(jobs[number].folder, files)
                answers[number] = answer
            progress(len(answers), len(jobs))
    ordered = [answers[number] for number in range(len(jobs))]
    for job, answer in zip(jobs, ordered, strict=True):
        if isinstance(answer, Failure):
            if answer.died:
                raise InputError(f"{job.folder}: {answer.error}")
            raise answer.as_exception()
    return ordered


def _tasks(jobs: Sequence[FolderJob], remote: bool) -> Iterator[Task]:
    for function, game, folder, arguments, limits in jobs:
        if not remote:
            yield Task(function, game, (folder, *arguments), limits)
            continue
        yield Task(_in_own_folder, game, (function, str(folder), _read(folder), arguments), limits)


def _in_own_folder(
    game: Game, function: Callable[..., Any], name: str, files: Files, arguments: tuple[Any, ...]
) -> tuple[Any, Files]:
    with tempfile.TemporaryDirectory(prefix="fml-") as scratch:
        _write(folder := Path(scratch), files)
        try:
            return function(game, folder, *arguments), _read(folder)
        except InputError as error:
            raise InputError(str(error).replace(scratch, name)) from None


def _read(folder: Path) -> Files:
    paths = (path for pattern in _OURS_IN_ORDER for path in sorted(folder.glob(pattern)))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _write(folder: Path, files: Files) -> None:
    """Parts come before the manifest that lists them, and those that it replaces go last."""
    before = _read(folder)
    for name, content in files.items():
        if before.get(name) != content:
            write_atomically(folder / name, content)
    for name in before.keys() - files.keys():
        (folder / name).unlink()
