"""Keep a state of an agent's model beside the real episode, through every repair."""

from itertools import islice

from fml.agents.learning.experience import Budget, Experience
from fml.agents.learning.surprises import Surprises
from fml.models.core.state import AnyModelState
from fml.models.objects.state import ObjectState
from fml_datasets.objects.episode import ObjectEpisode
from fml_engine.contract.observation import Observation


class Follower:
    """`state` shows the latest observation, and is None until there is a model."""

    def __init__(self, experience: Experience, first: Observation, seed: int) -> None:
        self._experience, self._seed, self._surprises = experience, seed, Surprises(seed)
        self._first = self._seen = first
        self.state = self._start() if experience.model else None

    def follow(self, seen: Observation) -> None:
        """Take in a real step, and note any surprise."""
        before, self._seen = self._seen, seen
        if self.state and self._surprises.follow(self.state, before, seen):
            self._experience.note_surprise()

    def revise(self, budget: Budget) -> bool:
        """Let the model be revised. If it is, `state` is of the new one, a step before the last."""
        experience = self._experience
        if not experience.revise(budget):
            return False
        assert experience.recorder
        episode = experience.recorder.finish()
        self.state = state = self._start()
        if isinstance(state, ObjectState) and isinstance(episode, ObjectEpisode):
            state.catch_up(episode)
        else:
            for seen in islice(episode.observations(), 1, len(episode)):
                state.follow(seen.last_action, seen)
        return True

    def finish_revision(self) -> None:
        """Play the last step again in the new state."""
        assert self.state
        self.state.follow(self._seen.last_action, self._seen)

    def _start(self) -> AnyModelState:
        model = self._experience.model
        assert model
        return model.start(self._first, seed=self._seed, exploring=True)
