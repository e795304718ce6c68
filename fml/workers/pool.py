"""Pools that run tasks: on threads, in local processes, or on a Dask cluster."""

import queue
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from itertools import islice
from typing import Any, Protocol, Self

from fml.workers.tasks import T, Task
from fml.workers.worker import Worker
from fml_engine.contract.custom import require_extra

_WAIT_SECONDS = 0.2  # on Windows, Ctrl-C does not end a wait
_AHEAD = 8  # tasks queued for each thread


class Pool(Protocol):
    remote: bool  # its workers do not see our disk

    def run(self, tasks: Iterable[tuple[T, Task]]) -> Iterator[list[tuple[T, Any]]]:
        """Run `(tag, task)` pairs, and yield batches of `(tag, result or Failure)` as they end.

        `tasks` is read lazily, only a few tasks ahead of each worker.
        """


def open_pool(workers: int, cluster: Any) -> AbstractContextManager[Pool]:
    """`cluster` is a Dask client, the address of a scheduler, or None for local processes."""
    if cluster is None:
        return LocalPool(workers)
    require_extra("distributed", "dask")
    from fml.workers.cluster import connected  # loads Dask

    return connected(cluster)


class ThreadPool:
    """Threads of this process, which suit compiled code that holds no GIL.

    Tasks are not isolated: no limits apply to them, and `run` raises what they raise.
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


class LocalPool(ThreadPool):
    """Worker processes, any of which may die. Each thread hands its tasks to an idle one.

    The standard pools fail every task when one worker dies, leave workers behind when the parent is
    killed, and run an unguarded script again in each worker.
    """

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self._workers = [Worker(size) for _ in range(size)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.dismiss()
        super().__exit__()
        for worker in self._workers:
            worker.close()

    def _run(self, task: Task) -> Any:
        worker = self._idle.get()
        try:
            return worker.run(task)
        finally:
            self._idle.put(worker)
