"""Run tasks on a Dask cluster. Its scheduler runs those of a lost worker again."""

import functools
import logging
import pickle
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import islice
from typing import Any

import distributed

from fml.common.version import __version__
from fml.workers.machine import usable_cores
from fml.workers.tasks import Failure, T, Task, pack, pack_game, unpack_game
from fml.workers.worker import Worker
from fml_engine.contract.errors import InputError, require_kind
from fml_engine.contract.sources import fml_code

_AHEAD = 3  # tasks submitted for each thread
_CONNECT_SECONDS = 10
_LOST = "the cluster was lost or dropped a task; once it is back, the same command resumes"
_game_of = functools.lru_cache(maxsize=1)(unpack_game)  # keeps the built levels for the next task


@contextmanager
def connected(cluster: Any) -> Iterator["ClusterPool"]:
    """Yield a pool for a Dask client, which stays open, or for the address of a scheduler."""
    if not isinstance(cluster, str):
        require_kind("cluster", cluster, distributed.Client, "a Dask Client, or an address")
        yield ClusterPool(cluster)
        return
    try:
        client = distributed.Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cluster {cluster!r}: {error}; give a running scheduler, like tcp://HOST:8786"
        ) from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # we report its loss
    with client:
        yield ClusterPool(client)


class ClusterPool:
    remote = True

    def __init__(self, client: Any) -> None:
        self._client = client
        if not self._threads():
            logging.getLogger("fml").warning("The cluster has no workers yet; waiting for one.")

    def _threads(self) -> int:
        return int(sum(self._client.nthreads().values()))

    def run(self, tasks: Iterable[tuple[T, Task]]) -> Iterator[list[tuple[T, Any]]]:
        waiting, running = iter(tasks), dict[Any, T]()
        ended = distributed.as_completed(loop=self._client.loop)
        build = build_id()
        try:
            while True:
                room = _AHEAD * max(1, self._threads()) - len(running)
                for tag, task in islice(waiting, max(0, room)):
                    request = pack((task.function, task.arguments, task.limits))
                    sent = build, pack_game(task.game), request
                    future = self._client.submit(perform, *sent, pure=False)
                    running[future] = tag
                    ended.add(future)
                if not running:
                    return
                yield [(running.pop(it), result_of(it, build)) for it in ended.next_batch()]
        except (CancelledError, OSError):
            raise InputError(_LOST) from None
        finally:
            for future in running:
                future.release()


def build_id() -> str:
    return f"{__version__} (source {fml_code()})"


def result_of(future: Any, build: str) -> Any:
    try:
        version, result = future.result()
    except distributed.KilledWorker:
        return Failure("several workers died in turn while they ran it", died=True)
    except ModuleNotFoundError as error:
        raise InputError(f"a worker fails with: {error}; install fml on every worker") from None
    if version != build:
        raise InputError(f"a worker has fml {version}; install {build} on every worker")
    return result


def perform(version: str, game: bytes, request: bytes) -> tuple[str, Any]:
    """Run a task on a Dask worker. Return that worker's build of fml, and the result."""
    if version != (build := build_id()):
        return build, None
    try:
        function, arguments, limits = pickle.loads(request)
        if limits is None:
            return version, function(_game_of(game), *arguments)
        worker = _worker_of(threading.get_ident())
        return version, worker.run(Task(function, _game_of(game), arguments, limits))
    except Exception as error:
        return version, Failure.of(error)


@functools.cache
def _worker_of(thread: int) -> Worker:
    """Return a thread's worker process. There a user's code shares no GIL and can be killed."""
    return Worker(usable_cores())
