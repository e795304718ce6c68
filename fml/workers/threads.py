"""Run tasks on threads of this process, which suits compiled code that holds no GIL."""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any, Self

from fml.workers.tasks import T, Task

_WAIT_SECONDS = 0.2  # on Windows, Ctrl-C does not end a wait
_AHEAD = 8  # tasks queued for each thread


class ThreadPool:
    """Tasks are not isolated: no limits apply to them, and `run` raises what they raise.

    Leaving the pool waits for its running tasks, so a long one should give up once `closed` is set.
    """

    remote = False

    def __init__(self, size: int) -> None:
        self.size, self.closed = size, threading.Event()
        self._threads = ThreadPoolExecutor(size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.closed.set()
        self._threads.shutdown(cancel_futures=True)

    def run(self, tasks: Iterable[tuple[T, Task]]) -> Iterator[list[tuple[T, Any]]]:
        waiting = iter(tasks)
        running: dict[Future[Any], T] = {}
        while True:
            for tag, task in islice(waiting, _AHEAD * self.size - len(running)):
                running[self._threads.submit(self._run, task)] = tag
            if not running:
                return
            if done := wait(running, _WAIT_SECONDS, FIRST_COMPLETED).done:
                yield [(running.pop(it), it.result()) for it in list(running) if it in done]

    def _run(self, task: Task) -> Any:
        return task.function(task.game, *task.arguments)
