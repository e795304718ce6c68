"""Run tasks in worker processes, any of which may die.

The standard pools fail every task when one worker dies, leave workers behind when the parent is
killed, and run an unguarded script again in each worker.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any, Self

from fml.workers.tasks import Failure, T, Task, pack
from fml_engine.contract.state import Game

_ATTEMPTS = 2  # a worker may be killed through no fault of its task
_AHEAD = 8  # tasks queued for each worker


class LocalPool:
    remote = False

    def __init__(self, size: int) -> None:
        self._workers = [_Worker() for _ in range(size)]
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.dismiss()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.bury()

    def run(self, tasks: Iterable[tuple[T, Task]]) -> Iterator[list[tuple[T, Any]]]:
        waiting = iter(tasks)
        running: dict[Future[Any], T] = {}
        while True:
            for tag, task in islice(waiting, _AHEAD * len(self._workers) - len(running)):
                running[self._threads.submit(self._run, task)] = tag
            if not running:
                return
            done, _ = wait(running, return_when=FIRST_COMPLETED)
            yield [(running.pop(it), it.result()) for it in list(running) if it in done]

    def _run(self, task: Task) -> Any:
        worker = self._idle.get()
        try:
            return worker.run(task)
        finally:
            self._idle.put(worker)


class _Worker:
    """Starts its process when it is first needed, and again after a death."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._game: Game | None = None  # the process keeps that of its last task
        self._dismissed = False
        self._lock = threading.Lock()

    def run(self, task: Task) -> Any:
        code = None
        for _ in range(_ATTEMPTS):
            with self._lock:
                if self._dismissed:
                    break
                process = self._process = self._process or _start()
            assert process.stdin
            assert process.stdout
            game = None if task.game is self._game else task.game
            request, self._game = pack((task.function, game, task.arguments)), None
            try:
                pickle.dump(request, process.stdin)
                process.stdin.flush()
                answer, warned = pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                code = self.bury()
            else:
                self._game = None if isinstance(answer, Failure) else task.game
                for message in warned:
                    warnings.warn(f"{task.game.name}: {message}", stacklevel=1)
                return answer
        return Failure(f"the worker process died with exit code {code}", died=True)

    def dismiss(self) -> None:
        with self._lock:
            self._dismissed = True
            if self._process:
                self._process.kill()

    def bury(self) -> int | None:
        """End the process, close its pipes and return its exit code."""
        with self._lock:
            process, self._process = self._process, None
        if process is None:
            return None
        with contextlib.suppress(OSError), process:
            process.kill()
        return process.returncode


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "fml.workers.process"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        process_group=0,  # Ctrl-C reaches the parent alone
    )
