"""How a learning agent chooses its actions in one kind of world."""

from abc import ABC, abstractmethod
from typing import Any

from fml.agents.hyper.agent import HyperAgent
from fml.agents.learning.experience import Experience
from fml.agents.policies import Policy, Start
from fml_search.base import BaseSearcher, Planner


class Strategy(ABC):
    """Gives each episode a policy. All that it carries between them is in `experience.memory`."""

    def __init__(self, experience: Experience, planner: Planner) -> None:
        self._experience, self._memory, self._planner = experience, experience.memory, planner

    @abstractmethod
    def begin(self, start: Start) -> Policy:
        """Return the policy for the next episode."""

    def end(self, episode: Any) -> None:  # noqa: B027
        """Take note of the episode that has just ended."""


def restart(planner: Planner, seed: int) -> None:
    """Reset a planner. One of ours draws from another seed, so that no failure repeats exactly.

    A hyper-agent keeps its choice, which it makes anew only when an episode begins.
    """
    if isinstance(planner, HyperAgent):
        if planner.planner:
            restart(planner.planner, seed)
        return
    if not isinstance(planner, BaseSearcher):
        planner.reset()
        return
    own, planner.seed = planner.seed, seed
    planner.reset()
    planner.seed = own
