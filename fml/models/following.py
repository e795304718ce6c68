"""Keep a model's state beside an episode, and sample its next step."""

from collections.abc import Iterator
from itertools import pairwise

from fml.models.core.state import AnyModelState
from fml.models.custom import AnyModel
from fml_datasets.objects.episode import ObjectEpisode
from fml_engine.contract.observation import Observation, Outcome
from fml_engine.contract.seeds import derive_seed


def following(
    model: AnyModel, episode: ObjectEpisode
) -> Iterator[tuple[AnyModelState, Observation, Observation]]:
    """Yield for each transition the model's state before it, and what was seen before and after."""
    state = model.start(next(episode.observations()))
    for before, after in pairwise(episode.observations()):
        yield state, before, after
        state.follow(after.last_action, after)


def samples(state: AnyModelState, action: str, count: int, seed: int) -> Iterator[Observation]:
    """Yield independent draws of the next observation."""
    for number in range(count):
        twin = state.copy(seed=derive_seed(seed, number))
        twin.step(action)
        yield twin.observe()


def ending(seen: Observation) -> Outcome:
    """Return the outcome, or None if a step limit cut the episode, even as a loss."""
    return None if seen.truncated else seen.outcome
