"""The state that a user's agent is given: its steps are counted, and its copies foresee nothing."""

import copy
from typing import Any

from fml_engine.contract.errors import InputError
from fml_engine.contract.foresight import without_foresight
from fml_engine.contract.multiplayer.seat import Seat
from fml_engine.contract.observation import Observation
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import copy_of
from fml_search.meter import Meter

STEPPED_THE_REAL_ONE = "it stepped the state that it was given; step a state.copy()"


class Metered:
    """Wraps a state, counts its steps, and lets all its other attributes through.

    As for fml's planners, a call is a step, or in a card or GDL game a copy that is stepped. With
    `fresh_seed`, the state is the real one: it may not be stepped, and a copy of it without a seed
    gets that one.
    """

    __slots__ = "_fresh_seed", "_is_charged", "_meter", "_source", "_state"

    def __init__(self, state: Any, meter: Meter, fresh_seed: int | None = None) -> None:
        self._state, self._meter, self._fresh_seed = state, meter, fresh_seed
        self._is_charged = False
        self._source = state if fresh_seed is None else None  # of its copies, once it is checked

    @property
    def calls_left(self) -> float:
        """Of this move; infinite without a budget in calls."""
        return self._meter.calls_left

    @property
    def ms_left(self) -> float:
        """Of this move, not counting waits for a core; infinite without a budget in ms."""
        return self._meter.ms_left

    def step(self, action: str) -> Any:
        if self._fresh_seed is not None:
            raise InputError(STEPPED_THE_REAL_ONE)
        self._meter.charge(0 if self._is_charged else 1)
        self._is_charged = isinstance(self._state, Seat)
        return self._state.step(action)

    def copy(self, seed: int | None = None) -> "Metered":
        """Return a metered copy. A seed is hashed, or the episode's would foresee the real game."""
        return Metered(self._plain_copy(seed), self._meter)

    def _plain_copy(self, seed: int | None) -> Any:
        if self._source is None:
            self._source = without_foresight(self._state, self._meter.moves - 1)
        drawn = self._fresh_seed if seed is None else derive_seed(0, "agent's copy", seed)
        return copy_of(self._source, drawn)

    def for_planning(self) -> "Metered":
        """Return this state, since an agent is given the one for planning."""
        return self

    def observe(self, *arguments: Any, **keywords: Any) -> Observation:
        seen: Observation = self._state.observe(*arguments, **keywords)
        return seen

    def without_meter(self) -> tuple[Any, Meter]:
        """Return the plain state and the meter, for fml's planners, which count their own calls."""
        return self._state, self._meter

    def _predict(self, action: str, *later: str) -> Any:
        self._meter.charge(1 if isinstance(self._state, Seat) else 1 + len(later))
        state = self._state if self._fresh_seed is None else self._plain_copy(None)
        return state.predict(action, *later)

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._state, name)
        return self._predict if name == "predict" else attribute

    def __setattr__(self, name: str, value: object) -> None:
        if name in Metered.__slots__:
            object.__setattr__(self, name, value)
        else:
            setattr(self._state, name, value)

    def __copy__(self) -> "Metered":
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        """Between moves it is copied with the agent that holds it, and with that agent's meter."""
        if self._meter.running:
            return self.copy()
        state, meter = copy.deepcopy((self._state, self._meter), memo)
        return Metered(state, meter, self._fresh_seed)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._meter.running:
            raise InputError("it pickled a state, whose steps cannot be counted; use state.copy()")
        return Metered, (self._state, self._meter, self._fresh_seed)

    def __eq__(self, other: object) -> bool:
        return bool(self._state == (other._state if isinstance(other, Metered) else other))

    def __hash__(self) -> int:
        return hash(self._state)

    def __repr__(self) -> str:
        return repr(self._state)
