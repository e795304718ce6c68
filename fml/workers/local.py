"""Run tasks in worker processes, any of which may die.

The standard pools fail every task when one worker dies, leave workers behind when the parent is
killed, and run an unguarded script again in each worker.
"""

import queue
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any, Self

from fml.workers.tasks import T, Task
from fml.workers.worker import Worker

_WAIT_SECONDS = 0.2  # on Windows, Ctrl-C does not end a wait
_AHEAD = 8  # tasks queued for each worker


class LocalPool:
    remote = False

    def __init__(self, size: int) -> None:
        self._workers = [Worker(size) for _ in range(size)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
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
            worker.close()

    def run(self, tasks: Iterable[tuple[T, Task]]) -> Iterator[list[tuple[T, Any]]]:
        waiting = iter(tasks)
        running: dict[Future[Any], T] = {}
        while True:
            for tag, task in islice(waiting, _AHEAD * len(self._workers) - len(running)):
                running[self._threads.submit(self._run, task)] = tag
            if not running:
                return
            if done := wait(running, _WAIT_SECONDS, FIRST_COMPLETED).done:
                yield [(running.pop(it), it.result()) for it in list(running) if it in done]

    def _run(self, task: Task) -> Any:
        worker = self._idle.get()
        try:
            return worker.run(task)
        finally:
            self._idle.put(worker)
