"""A user's agent: any class with `act(state)`, and if it likes `reset()`."""

import inspect
from typing import Any

from fml_engine.contract.errors import InputError
from fml_engine.contract.own import import_name, takes
from fml_engine.contract.state import StateLike, action_names_of, as_observation, index_of


class OwnAgent:
    """A class is called with the options, and with the episode's seed if it takes `seed`."""

    def __init__(self, source: Any, seed: int = 0, options: dict[str, Any] | None = None) -> None:
        self.name, self.settings, self.agent = import_name(source), options or {}, source
        if isinstance(source, type) or (callable(source) and not hasattr(source, "act")):
            keywords = self.settings | ({"seed": seed} if takes(source, "seed") else {})
            try:
                inspect.signature(source).bind(**keywords)
            except TypeError as error:
                way_out = "give a class with act(state), and its options as name=value"
                raise InputError(f"agent {self.name}: {error}; {way_out}") from None
            self.agent = source(**keywords)
        if not callable(getattr(self.agent, "act", None)):
            raise InputError(f"the planner is {source!r:.60}; give one with a method act(state)")

    @property
    def calls_used(self) -> int | None:
        """None unless the agent counts them itself."""
        used = getattr(self.agent, "calls_used", None)
        return None if used is None else int(used)

    def reset(self) -> None:
        if hasattr(self.agent, "reset"):
            self.agent.reset()

    def act(self, state: StateLike) -> str:
        before = as_observation(state.observe())
        action, names = self.agent.act(state), action_names_of(state, before)
        try:
            if as_observation(state.observe()).tick != before.tick:
                raise InputError("it stepped the state that it was given; step a state.copy()")
            return names[index_of(action, names)]
        except InputError as error:
            raise InputError(f"agent {self.name}: {error}") from None
