"""The strategies for a world of values or a grid: to get a high return, and to collect data.

Both explore by counts and by holding actions, and plan in the model so far.
"""

import math
from collections.abc import Sequence

import numpy as np

from fml.agents.learning.counts import CountBasedPolicy, Counts, count_episode
from fml.agents.learning.experience import Budget, Cost, Experience
from fml.agents.learning.following import Follower
from fml.agents.learning.strategy import Strategy, restart
from fml.agents.policies import Policy, Start
from fml.models.model import Model
from fml_datasets.arrays.episode import ArrayEpisode
from fml_engine.contract.observation import Observation
from fml_search.base import Planner

_FIT = Cost(300, 0.25)
_BUDGET = Budget(Cost(3_000, 10), _FIT, _FIT)
_EXPLORED = 200  # steps at first

_FIRST_FIT = 1_000  # steps of a collection
_FIRST_GRID_FIT = 500
_GROWTH = 2  # of the steps, from one fit to the next
_SHARES = {"trying": 2, "holding": 1, "planning": 1}  # of a collection's steps, by mode
_HOLDS = 1, 2, 4, 8, 16, 32  # mean ticks for which an action is held
_PLANNED_TICKS, _LONGEST_HOLD = 150, 100  # the mean between two interruptions, and of one
_EPSILONS = 0.0, 0.1, 0.3  # probabilities of a random action in a planned episode of a collection


class _Exploring(Strategy):
    """The memory has the steps of each mode, and the action masks by state."""

    def __init__(self, experience: Experience, planner: Planner) -> None:
        super().__init__(experience, planner)
        self._counts: Counts = {}
        self._episodes_counted, self._mode = 0, ""

    def prepare(self, start: Start) -> None:
        """Bring the model up to date, if that may change who plays the episode."""

    def explorer(self, start: Start) -> Policy:
        """Return a policy that counts or one that holds, at random."""
        self._mode = start.rng.choice(["trying", "holding"])
        return self._explorer(start)

    def _choose_mode(self, modes: Sequence[str]) -> None:
        """Take the one that is furthest behind its share of the steps."""
        spent = {mode: self._memory.setdefault(mode, [0])[0] for mode in _SHARES}
        self._mode = min(modes, key=lambda mode: spent[mode] / _SHARES[mode])

    def _explorer(self, start: Start) -> Policy:
        """Return the mode's policy. Counting needs discrete states, so with real ones it holds."""
        episodes = self._experience.data.episodes
        for episode in episodes[self._episodes_counted :]:
            count_episode(self._counts, episode)
        self._episodes_counted = len(episodes)
        if self._mode == "trying" and not _has_reals(start):
            return CountBasedPolicy(start, self._counts, self._memory)
        return _HoldingPolicy(start)


class CollectingArrays(_Exploring):
    """Gives each episode to one mode. The model is fitted between episodes, as the data doubles."""

    def prepare(self, start: Start) -> None:
        experience = self._experience
        is_due = experience.steps >= max(_FIRST_GRID_FIT, _GROWTH * experience.fitted_steps)
        if is_due and start.first.grid is not None:
            experience.fit()

    def begin(self, start: Start) -> Policy:
        experience = self._experience
        self._choose_mode([*_SHARES] if experience.steps >= _FIRST_FIT else ["trying", "holding"])
        interrupts = self._mode == "trying" and experience.steps >= _FIRST_FIT and _has_reals(start)
        if self._mode != "planning" and not interrupts:
            policy = self._explorer(start)
            if start.first.grid is not None and experience.steps < _FIRST_FIT:
                policy.limit = start.limit  # so that the first fit sees several starts
            return policy
        if experience.steps >= _GROWTH * experience.fitted_steps:
            experience.fit()
        assert experience.model
        kind = _InterruptedPolicy if interrupts else _EpsilonGreedyPolicy
        return kind(start, experience.model, self._planner)

    def end(self, episode: ArrayEpisode) -> None:
        self._memory[self._mode][0] += len(episode)


class WinningArrays(_Exploring):
    """Plans, but for some phases of exploring, and as long as the data shows nothing to plan for.

    It explores for 200 steps, and doubles that sum each time the steps have grown fourfold: from
    800 on, from 3,200, and so on. A phase begins with an episode. Given data counts as explored,
    and takes the place of the first phase.
    """

    def prepare(self, start: Start) -> None:
        if start.first.grid is not None and self._experience.steps >= _EXPLORED:
            self._experience.revise(_BUDGET)

    def begin(self, start: Start) -> Policy:
        experience = self._experience
        self._choose_mode(["trying", "holding"])
        given = len(experience.given) and max(len(experience.given), _EXPLORED)
        explored = given + self._memory["trying"][0] + self._memory["holding"][0]
        phase = max(0, (experience.steps // _EXPLORED).bit_length() - 1) // 2
        is_trusted = given and not experience.episodes
        has_goal = is_trusted or _shows_a_goal(experience.data.episodes)
        ticks = max(0, _EXPLORED * 2**phase - explored) if has_goal else math.inf
        if not ticks:
            experience.revise(_BUDGET)
        self._policy = _LearningPolicy(
            start, experience, self._planner, self._explorer(start), ticks
        )
        return self._policy

    def end(self, episode: ArrayEpisode) -> None:
        self._memory[self._mode][0] += min(len(episode), math.ceil(self._policy.explores_until))


def _has_reals(start: Start) -> bool:
    values = start.first.values
    return values is not None and bool((values != np.rint(values)).any())


def _shows_a_goal(episodes: Sequence[ArrayEpisode]) -> bool:
    """Tell whether returns can differ: rewards do, or an episode can be won, or cut short."""
    rewards = set(np.concatenate([[], *(np.unique(it.rewards) for it in episodes)]).tolist())
    has_ended = any(it.terminated for it in episodes)
    is_won = any(it.outcome == "win" for it in episodes)
    return len(rewards) > 1 or is_won or (has_ended and rewards != {0.0})


class _LearningPolicy(Policy):
    """Explores for some ticks, or with no number given until a reward differs, and then plans."""

    def __init__(
        self, start: Start, experience: Experience, planner: Planner, explorer: Policy, ticks: float
    ) -> None:
        super().__init__(start)
        self._planner, self._explorer, self._experience = planner, explorer, experience
        self._follower = Follower(experience, start.first, start.rng.getrandbits(32))
        self.explores_until = min(ticks, 2**31)
        self._is_open_ended, self._rewards = ticks == math.inf, set[float]()
        restart(planner, start.rng.getrandbits(32))

    def act(self) -> str:
        state = self._follower.state
        self.has_planned = state is not None and self._seen.tick >= self.explores_until
        return self._planner.act(state) if state and self.has_planned else self._explorer.act()

    def see(self, after: Observation) -> None:
        self._rewards.add(round(after.score - self._seen.score, 9))
        if self._is_open_ended and len(self._rewards) > 1:
            self.explores_until, self._is_open_ended = after.tick + _EXPLORED, False
        self._seen = after
        self._explorer.see(after)
        self._follower.follow(after)
        is_planning = after.tick >= self.explores_until or after.done
        if is_planning and self._follower.revise(_BUDGET):
            self._follower.finish_revision()
            restart(self._planner, self._rng.getrandbits(32))


class _HoldingPolicy(Policy):
    """Holds random actions for a geometric time, which builds up such things as speed."""

    def __init__(self, start: Start) -> None:
        super().__init__(start)
        self._hold = start.rng.choice(_HOLDS)

    def act(self) -> str:
        seen = self._seen
        if seen.last_action in seen.actions and self._rng.random() * self._hold >= 1:
            return seen.last_action
        return self._rng.choice(seen.actions)


class _EpsilonGreedyPolicy(Policy):
    """Mostly plans in the model so far, which finds the errors that matter to a planner."""

    def __init__(self, start: Start, model: Model, planner: Planner) -> None:
        super().__init__(start)
        self._epsilon, self._planner = start.rng.choice(_EPSILONS), planner
        restart(planner, start.rng.getrandbits(32))
        self._state = model.start(start.first, exploring=True)

    def act(self) -> str:
        if self._rng.random() < self._epsilon:
            return self._rng.choice(self._seen.actions)
        return self._planner.act(self._state)

    def see(self, after: Observation) -> None:
        self._state.follow(after.last_action, after)
        self._seen = after


class _InterruptedPolicy(_EpsilonGreedyPolicy):
    """Plans, and now and then holds a random action for long (Dabney et al., 2021).

    That explores from the states which only good play reaches.
    """

    def __init__(self, start: Start, model: Model, planner: Planner) -> None:
        super().__init__(start, model, planner)
        self._epsilon, self._held, self._holds_until = 0.0, "", 0

    def act(self) -> str:
        seen, rng = self._seen, self._rng
        if seen.tick >= self._holds_until and rng.random() * _PLANNED_TICKS < 1:
            self._held = rng.choice(seen.actions)
            self._holds_until = seen.tick + rng.randint(1, _LONGEST_HOLD)
        if seen.tick < self._holds_until and self._held in seen.actions:
            return self._held
        return super().act()
