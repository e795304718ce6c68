"""The interface for several players on a learned GDL game.

GDL is deterministic, so each target takes its most likely effect.
"""

import numpy as np

from fml.models.fluents.compiled import layout
from fml.models.fluents.compiled.layout import BOARD_BYTES, MODEL_BYTES, Board, Model
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import Bytes, entry, kernel
from fml_engine.contract.compiled.multiplayer import BEST_GOAL, WAITING, Keys


@kernel
def board_of(state: Bytes) -> Board:
    board: Board = state[:BOARD_BYTES].view(layout.BOARD)[0]
    return board


@kernel
def model_of(context: Bytes) -> Model:
    model: Model = context[:MODEL_BYTES].view(layout.MODEL)[0]
    return model


@kernel
def _predict(nodes: np.ndarray, root: int, cells: Bytes) -> float:
    """Return the value of the leaf that the features in `cells` lead to."""
    node = nodes[root]
    while node.feature != layout.LEAF:
        node = nodes[np.uint32(node.high if cells[np.uint32(node.feature)] else node.low)]
    return float(node.value)


@entry()
def play(context: Bytes, state: Bytes, joint: Keys) -> None:
    """Predict the next fluents, and then their legal moves, whether they end, and the goals.

    An empty `joint` leaves the fluents as they are. The game also ends where a role seems to have
    no move.
    """
    model, nodes = model_of(context), context[MODEL_BYTES:].view(layout.NODE)
    board, cells = board_of(state), state[BOARD_BYTES:]
    header, fluents = board.header, model.fluents
    count = model.first_moves[header.players]
    played, legal = cells[fluents:], cells[fluents + count + model.patterns :]
    later, ending = legal[count:], fluents + count
    if len(joint):
        for move in range(count):
            played[move] = 0
        for player in range(header.players):
            if joint[player] != WAITING:
                played[joint[player]] = 1
        for fluent in range(fluents):
            value = _predict(nodes, fluent, cells)
            later[fluent] = cells[fluent] if value == layout.UNCHANGED else int(value)
        for fluent in range(fluents):
            cells[fluent] = later[fluent]
        header.tick += 1
    for family in range(model.patterns):
        cells[fluents + family] = _predict(nodes, ending + 1 + header.players + family, cells) > 0
    header.done = _predict(nodes, ending, cells) > 0 or header.tick >= board.last_tick
    for player in range(header.players):
        is_stuck = True
        for move in range(model.first_moves[player], model.first_moves[player + 1]):
            legal[move] = _predict(nodes, fluents + move, cells) > 0
            is_stuck &= not legal[move]
        header.done |= is_stuck
    for player in range(header.players if header.done else 0):
        board.goals[player] = max(0.0, _predict(nodes, ending + 1 + player, cells))


@entry()
def moves(context: Bytes, state: Bytes, player: int, out: Keys) -> int:
    model, count = model_of(context), 0
    features = model.fluents + model.first_moves[board_of(state).header.players] + model.patterns
    legal = state[BOARD_BYTES + features :]
    for move in range(model.first_moves[player], model.first_moves[player + 1]):
        if legal[move]:
            out[count], count = move, count + 1
    return count


@entry()
def position_hash(context: Bytes, state: Bytes) -> int:
    digest = 1
    for fluent in range(model_of(context).fluents):
        if state[BOARD_BYTES + fluent]:
            digest = mix(digest, fluent + 2)
    return digest


@entry()
def goal(context: Bytes, state: Bytes, player: int) -> float:
    """Return a player's goal, or half the best one before the end."""
    board = board_of(state)
    return board.goals[player] if board.header.done else BEST_GOAL / 2
