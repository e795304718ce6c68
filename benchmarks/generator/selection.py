"""Which seeds are kept: the test of a game, and the stored suites."""

import json
import re
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import fml
from fml_engine.contract.errors import InputError
from fml_engine.contract.state import Game
from fml_engine.vgdl.problems import VGDLError, VGDLWarning
from fml_engine.vgdl.state import VGDLState
from generator.games import PREFIX, Generated, generate

SEEDS = {"generated-dev": range(1_000_000), "generated-100": range(1_000_000, 2_000_000)}
SIZES = {"generated-dev": 40, "generated-100": 100}
KEPT_FILE = Path(__file__).with_name("kept.json")
TRAINING_LEVELS, TEST_LEVELS = (0, 1, 2), (3, 4)
EPISODE_SEEDS = (101, 102, 103, 104)  # retention is measured with others
MOST_NEW_SPRITES = 200  # more make every measurement slow


class _CrowdedError(Exception):
    pass


def rejection(game: Game, parent: Path | None = None) -> str | None:
    """Return why a game is not kept, or None.

    Random play must lose four episodes of each test level. The default MCTS gets one episode a
    level, and must win both test levels and some training level. No episode may grow crowded.
    A mutation of `parent` must show in random play.
    """
    try:
        if any(_random_wins(game, level, seed) for seed in EPISODE_SEEDS for level in TEST_LEVELS):
            return "random play wins"
        for level in TRAINING_LEVELS:  # only to meet a crowd or a fault early
            _random_wins(game, level, EPISODE_SEEDS[0])
        if parent and _plays_like(game, parent):
            return "it plays like its parent"
        if not all(_planner_wins(game, level) for level in TEST_LEVELS):
            return "the planner loses a test level"
        if not any(_planner_wins(game, level) for level in TRAINING_LEVELS):
            return "the planner loses every training level"
    except _CrowdedError:
        return "too many sprites"
    except VGDLError:
        return "a fault in play"
    return None


def kept() -> dict[str, dict[str, str]]:
    """Return the games of each stored suite, by name, with their digests."""
    return json.loads(KEPT_FILE.read_text())


def is_generated(name: str) -> bool:
    return bool(re.fullmatch(f"{PREFIX}(0|[1-9][0-9]{{0,17}})", name))


def checked(name: str, reference: Path) -> Generated:
    """Return the game of a name such as `generated-12`. A stored one must not have changed."""
    generated = generate(int(name.removeprefix(PREFIX)), reference)
    for suite, digests in kept().items():
        if name in digests and digests[name] != generated.game().digest:
            raise InputError(
                f"{name} is no longer the game that was kept for {suite}; "
                "undo the change to the generator or its parent game, or select the suite again"
            )
    return generated


def _plays_like(game: Game, parent: Path) -> bool:
    with warnings.catch_warnings(action="ignore", category=VGDLWarning):
        original = fml.load_game(parent)
    return all(_trace(game, level) == _trace(original, level) for level in TRAINING_LEVELS)


def _trace(game: Game, level: int) -> Sequence[object]:
    """Return the scores and the sprites' places in up to 150 ticks of random play."""
    state, rng, trace = game.reset(level, EPISODE_SEEDS[0]), Random(EPISODE_SEEDS[0]), []
    while not (seen := state.observe()).done and seen.tick < 150:
        trace.append((seen.score, sorted(seen.objects[["x", "y"]].tolist())))
        state.step(rng.choice(("NIL", *seen.actions)))
    return trace


def _random_wins(game: Game, level: int, seed: int) -> bool:
    rng = Random(seed)
    actions = ("NIL", *game.reset(level).observe().actions)
    return _wins(game, level, seed, lambda state: rng.choice(actions))


def _planner_wins(game: Game, level: int) -> bool:
    return _wins(game, level, EPISODE_SEEDS[0], fml.MCTS(seed=EPISODE_SEEDS[0]).act)


def _wins(game: Game, level: int, seed: int, act: Callable[[VGDLState], str]) -> bool:
    state = game.reset(level, seed)
    most = _population(state) + MOST_NEW_SPRITES
    while not state.header.done:
        state.step(act(state))
        if state.header.tick % 10 == 0 and _population(state) > most:
            raise _CrowdedError
    return state.observe().outcome == "win"


def _population(state: VGDLState) -> int:
    return len(state.observe(hidden=True).objects)
