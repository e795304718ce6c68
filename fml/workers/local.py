"""Run tasks in worker processes, any of which may die.

The standard pools fail every task when one worker dies, leave workers behind when the parent is
killed, and run an unguarded script again in each worker.
"""

import queue
from typing import Any

from fml.workers.tasks import Task
from fml.workers.threads import ThreadPool
from fml.workers.worker import Worker


class LocalPool(ThreadPool):
    """Each thread hands its tasks to an idle worker process, and waits for it."""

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
