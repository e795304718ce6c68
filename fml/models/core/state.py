"""What the states of all learned models share."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol, Self

import numpy as np

from fml.models.core.readout import Readout
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError, require_kind
from fml_engine.contract.observation import ACTIONS, OUTCOME_CODES, Observation
from fml_engine.contract.space import MAX_CELLS
from fml_engine.contract.state import State, StateLike


class AnyModelState(StateLike, Protocol):
    """The state of any model, a user's included. `step` samples the next state."""

    def predict(self, action: str, *later: str) -> Observation:
        """Return the most likely observation after one or more actions; the state stays."""

    def follow(self, action: str, seen: Observation) -> None:
        """Move on to what the real game showed after `action`."""


class ModelState(State):
    """The state of a learned single-player model, which compiled planners can search."""

    untried: frozenset[str] = frozenset()
    """Actions that training never played, which are kept from planners."""
    surprised: bool | None = None
    """Whether the model held impossible the step of the last `follow`; None if it cannot tell."""
    dynamics: Any
    """The fitted model that it is a state of."""

    @property
    def legal_actions(self) -> tuple[str, ...]:
        header = self.header
        return tuple(self.action_names[it] for it in header.actions[: header.action_count])

    def for_planning(self) -> Self:
        """Return the state without its `untried` actions, unless it has no others."""
        legal = self.legal_actions
        tried = [self.action_names.index(it) for it in legal if it not in self.untried]
        if len(tried) in (0, len(legal)):
            return self
        twin = self.copy()
        twin.header.action_count, twin.header.actions[: len(tried)] = len(tried), tried
        return twin

    @property
    def evidence(self) -> float:
        """Training cases behind the least supported part of the last step; inf if it was seen."""
        return float(self.header.evidence)

    def cases(self) -> dict[str, int]:
        """Return how many training transitions tried each legal action in a state like this."""
        raise InputError("a model of objects counts no cases by action; use evidence")

    def outside(self) -> dict[str, float]:
        """Return the sensors that are outside the training data, and the nearest value in it."""
        raise InputError("a model of objects knows no range of its data; use evidence")

    def predict(self, action: str, *later: str) -> Observation:
        """Return the most likely observation after one or more actions; the state stays."""
        twin = self.copy()
        twin.take_likeliest()
        return observe_after(twin, action, *later)

    def _adopt_header(self, seen: Observation, last_action: int) -> None:
        """Copy the score and how the episode stands from an observation."""
        header = self.header
        header.score, header.done, header.truncated = seen.score, seen.done, seen.truncated
        header.outcome, header.last_action = OUTCOME_CODES[seen.outcome], last_action
        header.evidence = math.inf

    @abstractmethod
    def follow(self, action: str, seen: Observation) -> None:
        """Move on to what the real game showed after `action`.

        Unlike a new `start`, this keeps the history, such as each object's age, speed and contacts.
        """

    @abstractmethod
    def readout(self) -> Readout:
        """Return where compiled code finds what `observe` would show."""

    @abstractmethod
    def take_likeliest(self) -> None:
        """From now on, give each target its most likely effect in place of a sample."""

    @abstractmethod
    def set_custom(self, names: Sequence[str], values: Sequence[float]) -> None:
        """Set the values of the user's sensors for the next step."""


def observe_after(state: StateLike, *actions: str) -> Observation:
    """Step a state in place, and return what it then shows."""
    for action in actions:
        state.step(action)
    return state.observe()


def untried_actions(data: Dataset) -> frozenset[str]:
    """Return the actions, other than NIL, that no avatar played in a dataset of objects."""
    played = {frame.action for episode in data.episodes for frame in episode.frames[1:]}
    return frozenset(ACTIONS) - played - {"NIL"}


def require_observation(seen: object) -> None:
    require_kind("seen", seen, Observation, "what state.observe() returns")


def require_grid(grid: np.ndarray, seen: Observation) -> None:
    """Refuse an observation's grid unless a model that was fitted on grids can read it."""
    if (
        grid.ndim != 2
        or seen.screen is not None
        or grid.dtype.kind not in "biu"
        or not 0 < grid.size <= MAX_CELLS
    ):
        raise InputError(
            f"the model was fitted on a grid; give one of up to {MAX_CELLS:,} whole numbers"
        )


def refuse_fluents(seen: object) -> None:
    """Refuse the observation of a GDL game, which a single-player model cannot start from."""
    if getattr(seen, "turn", None):
        raise InputError("the model is not of a GDL game; fit one on this game's episodes")
