"""Making environments, and closing each when nothing needs it any more."""

import weakref
from collections.abc import Callable
from typing import Any, Self

import gymnasium

from fml_engine.contract.errors import InputError
from fml_engine.gym.copying import copy_env, owns_resources
from fml_engine.gym.minigrid import shown_in_full


class Lease:
    """Closes its environment when it is dropped, at the end of a `with`, or when Python exits."""

    def __init__(self, env: Any, closes: bool, lender: "Lease | None" = None) -> None:
        """`lender` stays open meanwhile, since `env` may use what that one holds."""
        self.env, self._lender = env, lender
        self._close = weakref.finalize(self, env.close) if closes else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._close:
            self._close()

    def copy(self, seed: int | None) -> "Lease":
        twin = copy_env(self.env, seed)
        return Lease(twin, owns_resources(twin, self.env), self if self._close else self._lender)


class Maker:
    """Calls a factory. If that always returns the same environment, copies of it are made."""

    def __init__(self, factory: Callable[[], Any]) -> None:
        self._factory = factory
        first, second = self._call(), self._call()
        self._lent = first.unwrapped is second.unwrapped
        if not self._lent:
            first.close()
            second.close()

    def __call__(self) -> Lease:
        if not self._lent:
            return Lease(shown_in_full(self._call()), True)
        try:
            return Lease(shown_in_full(self._call()), False).copy(None)
        except TypeError as error:
            raise InputError(
                f"the environment cannot be copied ({error}); "
                "give a function that makes a new one at each call"
            ) from None

    def _call(self) -> Any:
        env = self._factory()
        if not isinstance(env, gymnasium.Env):
            raise InputError(f"the factory returned {env!r:.60}; let it return a gymnasium.Env")
        return env
