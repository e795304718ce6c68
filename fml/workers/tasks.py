"""A task for a worker, and the failure that may come back in place of its result."""

import pickle
import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import cloudpickle

from fml.workers.limits import Limits
from fml.workers.module_values import adopt, values_read
from fml_engine.contract.custom import WorkerError, passed_users_code, users_traceback
from fml_engine.contract.errors import InputError
from fml_engine.contract.foresight import ForesightError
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
        """Whether the task was refused because the copies of a state repeat its random draws."""
        return self.error.startswith(f"{ForesightError.__name__}: ")

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        is_users = passed_users_code(error) and not isinstance(error, InputError)
        return cls(f"{type(error).__name__}: {error}", users_traceback(error) if is_users else "")

    def as_exception(self) -> Exception:
        if self.users_traceback:
            return WorkerError(f"your code failed in a worker:\n\n{self.users_traceback}")
        return InputError(re.sub("^(Input|Foresight)Error: ", "", self.error))


def pack(request: object) -> bytes:
    """Pickle a request. Classes that are defined in a script or a notebook travel by value."""
    try:
        return bytes(cloudpickle.dumps(request))
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"an agent, model or game cannot be sent to a worker ({error}); give its class"
        ) from None


def pack_game(game: Game) -> bytes:
    """Pickle a game, with the values that a script may have set in the user's modules."""
    return pickle.dumps((values_read(), pack(game)))


def unpack_game(packed: bytes) -> Any:
    values, game = pickle.loads(packed)
    adopt(values)
    return pickle.loads(game)
