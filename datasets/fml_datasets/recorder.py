"""Start to record an episode of any kind of observation."""

from fml_datasets.episode import Origin, Recorder
from fml_datasets.kinds import FORMATS
from fml_engine.contract.observation import Observation
from fml_engine.contract.state import Game


def start_recording(game: Game, level: int, seed: int, policy: str, first: Observation) -> Recorder:
    """Give it `observe_all` of the first state, and then of the state after each step."""
    board = first.width, first.height, first.block_size
    origin = Origin(game.name, game.digest, level, seed, policy, *board)
    return FORMATS[first.kind].recorder(origin, first)
