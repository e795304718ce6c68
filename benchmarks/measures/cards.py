"""The card predictors on real replays, and the speed of the duel."""

import numpy as np
from numba import njit, types

import fml
from fml.experiments.card_prediction import score_predictors
from fml.experiments.stages import silent
from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.interface import as_arguments
from fml_engine.contract.compiled.jit import BYTES
from fml_engine.contract.compiled.multiplayer import (
    JOINT_FUNCTIONS,
    KEYS,
    MAX_MOVES,
    joint_header_of,
)
from harness import paths
from harness.results import Row
from measures.rollouts import best_rate


def predictors(game: str) -> list[Row]:
    """Return what `fml cards evaluate` prints for a game's replays."""
    folder = paths.reference("cards")
    scores = score_predictors(
        folder / f"{game}-replays.jsonl", folder / f"{game}-cards.csv", silent
    )
    return [
        {
            "case": name,
            "cases": it.cases,
            "top_later": it.top_later,
            "top10_later": it.top10_later,
            "next_turn": it.next_turn,
            "next_turn_low": it.next_turn_interval[0],
            "next_turn_high": it.next_turn_interval[1],
        }
        for name, it in scores.items()
    ]


def speed(game: str, seconds: float = 0.5) -> list[Row]:
    """Time whole games of random moves, with the listing of the legal ones and a copy a game."""

    @njit(types.int64(*JOINT_FUNCTIONS, BYTES, BYTES, BYTES, KEYS, KEYS, types.int64), _nrt=False)
    def play_out(play, copy, hash, moves, goal, context, root, work, joint, legal, games):
        generator, steps = joint_header_of(root).generator, 0
        for _ in range(games):
            copy(context, root, work, 0)
            while not joint_header_of(work).done:
                for player in range(2):
                    count = moves(context, work, player, legal)
                    joint[player] = legal[next_int(generator, count)] if count else -1
                play(context, work, joint)
                steps += 1
        return steps

    rows = []
    for level in range(0, 18, 2):
        start = fml.load_game(game).reset(level).position
        keys = np.zeros(2, np.int32), np.zeros(MAX_MOVES, np.int32)
        buffers = start.context, start.buffer, start.buffer.copy(), *keys
        arguments = *as_arguments(*start.rules, kinds=JOINT_FUNCTIONS), *buffers
        rate = best_rate(lambda games, given=arguments: play_out(*given, games), seconds)
        rows.append({"case": f"level {level}", "steps_per_second": rate})
    return rows
