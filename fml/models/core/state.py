"""What the states of all learned models share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Self

from fml_engine.contract.observation import Observation
from fml_engine.contract.state import State


class ModelState(State):
    """A position as a model imagines it. `step` samples the next one."""

    untried: frozenset[str] = frozenset()
    """Actions that training never played, which are kept from planners."""

    @property
    def legal_actions(self) -> tuple[str, ...]:
        header = self.header
        return tuple(self.action_names[it] for it in header.actions[: header.action_count])

    def for_planning(self) -> Self:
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

    def predict(self, action: str, *later: str) -> Observation:
        """Return the most likely observation after one or more actions; the state stays."""
        twin = self.copy()
        twin.take_likeliest()
        for each in (action, *later):
            twin.step(each)
        return twin.observe()

    @abstractmethod
    def follow(self, action: str, seen: Observation) -> None: ...

    @abstractmethod
    def take_likeliest(self) -> None:
        """From now on, give each question its likeliest answer in place of a sample."""

    @abstractmethod
    def set_own(self, names: Sequence[str], values: Sequence[float]) -> None:
        """Tell it what the user's own sensors read."""
