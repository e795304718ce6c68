"""Record episodes of a VGDL game that need no agent, without any Python between two ticks."""

import random
from collections.abc import Callable, Sequence

from fml.agents.policies import REPEAT_PROBABILITY
from fml_datasets.kinds import origin_of
from fml_datasets.objects.episode import Frame, ObjectEpisode, episode_from
from fml_engine.vgdl.game import VGDLGame
from fml_engine.vgdl.recording import Played, play_actions, play_randomly
from fml_engine.vgdl.state import VGDLState


def random_episode(game: VGDLGame, level: int, seed: int, ticks: int) -> ObjectEpisode:
    """Return what `RandomPolicy` would play from this seed."""
    rng = random.Random(seed)
    return _episode(
        game, level, seed, "random", lambda it: play_randomly(it, ticks, rng, REPEAT_PROBABILITY)
    )


def replayed_episode(
    game: VGDLGame, level: int, seed: int, actions: Sequence[str], policy: str
) -> ObjectEpisode:
    return _episode(game, level, seed, policy, lambda state: play_actions(state, actions))


def _episode(
    game: VGDLGame, level: int, seed: int, policy: str, play: Callable[[VGDLState], Played]
) -> ObjectEpisode:
    state = game.reset(level, seed)
    first = state.observe(hidden=True)
    played = play(state)
    origin = origin_of(game, level, seed, policy, first)
    return episode_from(
        origin, first, list(map(Frame, *played[1:])), played.deltas, state.observe()
    )
