"""What `play` needs from a planner."""

from typing import Protocol, runtime_checkable

from fml_engine.contract.state import StateLike


@runtime_checkable
class Planner(Protocol):
    def act(self, state: StateLike) -> str:
        """Return the name of an action, leaving the state as it is."""

    def reset(self) -> None:
        """Forget the episode so far."""
