"""A user's agent: any class with `act(state)`, and if it likes `reset()`."""

import copy
import functools
import inspect
from contextlib import suppress
from typing import Any

from fml_engine.contract import heartbeat
from fml_engine.contract.custom import import_name, takes
from fml_engine.contract.errors import InputError
from fml_engine.contract.foresight import ForesightError
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import StateLike, action_names_of, as_observation, index_of
from fml_search.base import BaseSearcher, require_budget
from fml_search.meter import BudgetError, Meter
from fml_search.metered import STEPPED_THE_REAL_ONE, Metered

_BUDGETS = "calls", "ms"
_BARE = object.__init__
_WARM_UP_MOVES = 3  # at most, since loading may use up a move before it has reached all its code
_warmed_up: set[tuple[str, str, type]] = set()


class CustomAgent:
    """Holds an agent to the `calls` or `ms` among the options, if there are any.

    A class is called with the other options, and with the budget and the episode's seed if it takes
    them. That happens on first use, so that a constructor that hangs does so in its worker.
    """

    def __init__(self, source: Any, seed: int = 0, options: dict[str, Any] | None = None) -> None:
        self.source, self.name, self.settings = source, import_name(source), dict(options or {})
        budget = [self.settings.pop(key, None) for key in _BUDGETS]
        calls, ms = (None, None) if budget == [None, None] else require_budget(*budget)
        given = {"seed": seed, "calls": calls, "ms": ms}
        given = {key: value for key, value in given.items() if value is not None}
        self._is_factory = isinstance(source, type) or not hasattr(source, "act")
        if self._is_factory and callable(source):
            taken = {key: value for key, value in given.items() if _accepts(source, key)}
            self._keywords = self.settings | taken
            try:
                inspect.signature(source).bind(**self._keywords)
            except TypeError as error:
                way_out = "give a class with act(state), and its options as name=value"
                raise InputError(f"agent {self.name}: {error}; {way_out}") from None
        if isinstance(source, type) or not (self._is_factory and callable(source)):
            self._require_act(source)
        self.settings |= {key: given[key] for key in _BUDGETS if key in given}
        self._seed, self._meter = seed, Meter(calls, ms)

    @functools.cached_property
    def agent(self) -> Any:
        agent = self.source(**self._keywords) if self._is_factory else self.source
        self._require_act(agent)
        return agent

    @property
    def has_constructor(self) -> bool:
        """Does making the agent run any code of the user's?"""
        return self._is_factory and inspect.getattr_static(self.source, "__init__") is not _BARE

    @property
    def calls_used(self) -> int:
        """As counted on the state and its copies in the last `act`, whatever the agent claims."""
        return self._meter.used

    def reset(self) -> None:
        self._meter = Meter(self._meter.calls, self._meter.ms)
        if hasattr(self.agent, "reset"):
            self.agent.reset()

    def act(self, state: StateLike) -> str:
        try:
            if self._meter.ms:
                self._warm_up(state)
            action = self._move(state)
            self._meter.check_time()
            return action
        except InputError as error:
            kind = ForesightError if isinstance(error, ForesightError) else InputError
            raise kind(f"agent {self.name}: {error}") from None

    def _move(self, state: StateLike) -> str:
        agent, meter, before = self.agent, self._meter, as_observation(state.observe())
        searched = state.for_planning() if hasattr(state, "for_planning") else state
        given = Metered(searched, meter, derive_seed(self._seed, "agent's future", meter.moves))
        heartbeat.beat()
        meter.start()
        try:
            action = agent.act(given)
        finally:
            meter.running = False
        if as_observation(searched.observe()).tick != before.tick:
            raise InputError(STEPPED_THE_REAL_ONE)
        names = action_names_of(state, before)
        return names[index_of(action, names)]

    def _warm_up(self, state: StateLike) -> None:
        """Let a spare agent move first, once in a process, so that loading code is not timed."""
        if (key := (self.name, repr(self.settings), type(state))) in _warmed_up:
            return
        source = self.source if self._is_factory else copy.deepcopy(self.source)
        spare = CustomAgent(source, self._seed, self.settings)
        for _ in range(_WARM_UP_MOVES):
            spare.reset()
            with suppress(BudgetError):
                spare._move(state)
                break
        _warmed_up.add(key)

    def _require_act(self, agent: object) -> None:
        if not callable(getattr(agent, "act", None)):
            raise InputError(
                f"the planner is {self.source!r:.60}; give one with a method act(state)"
            )


def budget_of(
    source: Any, calls: int | None, ms: float | None, options: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Return the options with a budget: theirs, or else `calls` or `ms`, or else the default.

    An instance of a subclass of fml's planners brings its budget with it.
    """
    options = options or {}
    if options.keys() & set(_BUDGETS):
        return options
    if isinstance(source, BaseSearcher):
        calls, ms = source.calls, source.ms
    return options | dict(zip(_BUDGETS, require_budget(calls, ms), strict=True))


def _accepts(source: Any, keyword: str) -> bool:
    """Does `source` take the keyword? A constructor's `**keywords` count as going to its base."""
    if takes(source, keyword):
        return True
    if not isinstance(source, type):
        return False
    for base in source.__mro__[:-1]:
        if constructor := vars(base).get("__init__"):
            if takes(constructor, keyword):
                return True
            if not inspect.getfullargspec(constructor).varkw:
                break
    return False
