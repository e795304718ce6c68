"""Open a pool of workers: local processes, or a Dask cluster."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Protocol

from fml.workers.local import LocalPool
from fml.workers.tasks import T, Task
from fml_engine.contract.custom import require_extra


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
