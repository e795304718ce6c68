"""Tasks that each fill a folder, such as the runs of several games."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from fml.workers.pool import open_pool
from fml.workers.tasks import Failure, Task
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import is_vacant, locked, write_atomically
from fml_engine.contract.state import Game

Files = dict[str, bytes]
_WRITTEN = (  # by a dataset or a run, in the order of writing
    *("frames/*.parquet", "manifest.json", "dataset/frames/*.parquet", "dataset/manifest.json"),
    *("model.fml", "results.json", "report.html"),
)


def fill_folders(
    tasks: Mapping[Path, Task], workers: int, cluster: Any, progress: Callable[[int, int], None]
) -> list[Any]:
    """Run each folder's task, with the folder as its first argument. Return the results in order.

    The first failure is raised once the other tasks are stored. A remote worker is sent what its
    folder holds, and sends back the whole of it at the end.
    """
    for folder in tasks if cluster is not None else ():
        is_ours = any(any(folder.glob(pattern)) for pattern in _WRITTEN)
        if folder.is_file() or not (is_ours or is_vacant(folder)):
            raise InputError(f"{folder}: holds something else; choose another folder")
    results: dict[Path, Any] = {}
    with open_pool(min(workers, len(tasks)), cluster) as pool:
        progress(0, len(tasks))
        for ended in pool.run((it, _with_folder(tasks[it], it, pool.remote)) for it in tasks):
            for folder, result in ended:
                if pool.remote and not isinstance(result, Failure):
                    result, files = result
                    with locked(folder):
                        _write(folder, files)
                results[folder] = result
            progress(len(results), len(tasks))
    for folder in tasks:
        if isinstance(result := results[folder], Failure):
            raise InputError(f"{folder}: {result.error}") if result.died else result.as_exception()
    return [results[folder] for folder in tasks]


def _with_folder(task: Task, folder: Path, remote: bool) -> Task:
    if not remote:
        return task._replace(arguments=(folder, *task.arguments))
    arguments = task.function, str(folder), _read(folder), task.arguments
    return task._replace(function=_in_scratch_folder, arguments=arguments)


def _in_scratch_folder(
    game: Game, function: Callable[..., Any], name: str, files: Files, arguments: tuple[Any, ...]
) -> tuple[Any, Files]:
    with tempfile.TemporaryDirectory(prefix="fml-") as scratch:
        _write(folder := Path(scratch), files)
        try:
            return function(game, folder, *arguments), _read(folder)
        except InputError as error:
            raise InputError(str(error).replace(scratch, name)) from None


def _read(folder: Path) -> Files:
    paths = (path for pattern in _WRITTEN for path in sorted(folder.glob(pattern)))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _write(folder: Path, files: Files) -> None:
    """Parts come before the manifest that lists them, and those that it replaces go last."""
    before = _read(folder)
    for name, content in files.items():
        if before.get(name) != content:
            write_atomically(folder / name, content)
    for name in before.keys() - files.keys():
        (folder / name).unlink()
