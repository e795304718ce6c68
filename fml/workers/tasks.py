"""What every kind of pool takes and gives."""

import pickle
import re
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol, TypeVar

import cloudpickle

from fml.workers.limits import Limits
from fml.workers.module_values import adopt, values_read
from fml_engine.contract.chance import ForesightError
from fml_engine.contract.errors import InputError
from fml_engine.contract.own import passed_users_code, require_extra
from fml_engine.contract.state import Game

T = TypeVar("T")


class Task(NamedTuple):
    function: Callable[..., Any]  # is given the game first
    game: Game
    arguments: tuple[Any, ...]
    limits: Limits | None = None  # for one that runs a user's code, while it is `watched`


class Failure(NamedTuple):
    error: str
    users_traceback: str = ""  # if the error came from their code
    died: bool = False  # or was ended at a limit

    @property
    def foresees(self) -> bool:
        """Was it refused because the copies of a state repeat its random draws?"""
        return self.error.startswith(f"{ForesightError.__name__}: ")

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        is_users = passed_users_code(error) and not isinstance(error, InputError)
        trace = "".join(traceback.format_exception(error)) if is_users else ""
        return cls(f"{type(error).__name__}: {error}", trace)

    def as_exception(self) -> Exception:
        if self.users_traceback:
            return RuntimeError(f"your code failed in a worker:\n\n{self.users_traceback}")
        return InputError(re.sub("^(Input|Foresight)Error: ", "", self.error))


class Pool(Protocol):
    remote: bool  # its workers do not see our disk

    def run(self, tasks: Iterable[tuple[T, Task]]) -> Iterator[list[tuple[T, Any]]]:
        """Yield answers as soon as there are any, each with its task's tag, or a `Failure`.

        Only a few tasks for each worker are taken at a time.
        """


def open_pool(workers: int, cluster: Any) -> AbstractContextManager[Pool]:
    """`cluster` is a Dask client, the address of a scheduler, or None for local processes."""
    if cluster is None:
        from fml.workers.local import LocalPool

        return LocalPool(workers)
    require_extra("distributed", "dask")
    from fml.workers.cluster import connected

    return connected(cluster)


def pack(request: object) -> bytes:
    """A user's classes travel by value if they are in a script or a notebook."""
    try:
        return bytes(cloudpickle.dumps(request))
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"an agent, model or game cannot be sent to a worker ({error}); give its class"
        ) from None


def pack_game(game: Game) -> bytes:
    """With a game go the values that a script may have set in the user's modules."""
    return pickle.dumps((values_read(), pack(game)))


def unpack_game(packed: bytes) -> Any:
    values, game = pickle.loads(packed)
    adopt(values)
    return pickle.loads(game)
