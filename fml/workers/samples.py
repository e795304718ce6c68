"""Make a sample of a user's agent, to fingerprint it, without risking a hang.

The process that plans the work needs the sample. So a worker runs the constructor first, under
limits.
"""

import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any

from fml.workers.limits import Limits
from fml.workers.tasks import Failure, Task
from fml.workers.worker import Worker
from fml_engine.contract import heartbeat
from fml_search.custom import CustomAgent

_tester: ContextVar[tuple[Worker, Limits] | None] = ContextVar("tester", default=None)


@contextmanager
def tried_in_a_worker(limits: Limits) -> Iterator[None]:
    """Within this, `sample_of` lets a worker run a constructor first."""
    with closing(Worker(1)) as worker:
        token = _tester.set((worker, limits))
        try:
            yield
        finally:
            _tester.reset(token)


def sample_of(planner: CustomAgent) -> object:
    """Return the user's agent, or if making it passes a limit, a value that equals no other."""
    if (tester := _tester.get()) and planner.has_constructor:
        worker, limits = tester
        named: Any = SimpleNamespace(name=planner.name)  # in place of a game
        limits = limits.for_budget(planner.settings.get("calls"), planner.settings.get("ms"))
        result = worker.run(Task(_make, named, (planner,), limits))
        if isinstance(result, Failure) and result.died:
            return uuid.uuid4().hex
    return planner.agent


@heartbeat.watched()
def _make(_: object, planner: CustomAgent) -> bool:
    return planner.agent is not None
