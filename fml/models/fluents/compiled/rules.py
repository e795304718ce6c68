"""Each question gets its likeliest answer, since GDL has no chance."""

import numpy as np

from fml.models.fluents.compiled.layout import (
    BOARD,
    BOARD_BYTES,
    KEEPS,
    LEAF,
    MODEL,
    MODEL_BYTES,
    NODE,
    Board,
    Model,
)
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import Bytes, entry, kernel
from fml_engine.contract.compiled.multiplayer import BEST_GOAL, WAITING, Keys


@kernel
def board_of(state: Bytes) -> Board:
    board: Board = state[:BOARD_BYTES].view(BOARD)[0]
    return board


@kernel
def model_of(context: Bytes) -> Model:
    model: Model = context[:MODEL_BYTES].view(MODEL)[0]
    return model


@kernel
def _ask(nodes: np.ndarray, root: int, cells: Bytes) -> float:
    node = nodes[root]
    while node.sensor != LEAF:
        node = nodes[np.uint32(node.high if cells[np.uint32(node.sensor)] else node.low)]
    return float(node.answer)


@entry()
def play(context: Bytes, state: Bytes, joint: Keys) -> None:
    """Without moves, it predicts the legal moves, the end and the goals of the fluents as they are.

    The game also ends where a role seems to have no move.
    """
    model, nodes = model_of(context), context[MODEL_BYTES:].view(NODE)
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
            answer = _ask(nodes, fluent, cells)
            later[fluent] = cells[fluent] if answer == KEEPS else int(answer)
        for fluent in range(fluents):
            cells[fluent] = later[fluent]
        header.tick += 1
    for family in range(model.patterns):
        cells[fluents + family] = _ask(nodes, ending + 1 + header.players + family, cells) > 0
    header.done = _ask(nodes, ending, cells) > 0 or header.tick >= board.last_tick
    for player in range(header.players):
        is_stuck = True
        for move in range(model.first_moves[player], model.first_moves[player + 1]):
            legal[move] = _ask(nodes, fluents + move, cells) > 0
            is_stuck &= not legal[move]
        header.done |= is_stuck
    for player in range(header.players if header.done else 0):
        board.goals[player] = max(0.0, _ask(nodes, ending + 1 + player, cells))


@entry()
def moves(context: Bytes, state: Bytes, player: int, out: Keys) -> int:
    model, count = model_of(context), 0
    inputs = model.fluents + model.first_moves[board_of(state).header.players] + model.patterns
    legal = state[BOARD_BYTES + inputs :]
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
    board = board_of(state)
    return board.goals[player] if board.header.done else BEST_GOAL / 2
