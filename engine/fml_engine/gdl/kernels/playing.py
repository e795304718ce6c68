"""Evaluate a propositional network: the next state, the legal moves, the end and the goals.

The rules are run bottom-up, a stratum at a time, on bit sets. `gdl/programs.py` writes them.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.compiled.callbacks import call_back
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import Bytes, entry, kernel
from fml_engine.contract.compiled.multiplayer import BEST_GOAL, MAX_MOVES, Keys
from fml_engine.gdl.kernels import layout
from fml_engine.gdl.kernels.layout import BITS, BOARD_BYTES, Board, Group, Network, Test

Words = NDArray[Any]

_MODULUS = 67  # leaves each power of two another remainder
_PLACES = np.zeros(_MODULUS, np.int64)
_PLACES[[(1 << place) % _MODULUS for place in range(BITS)]] = range(BITS)


@kernel
def board_of(state: Bytes) -> Board:
    board: Board = state[:BOARD_BYTES].view(layout.BOARD)[0]
    return board


@kernel
def _network_of(context: Bytes) -> Network:
    network: Network = context[: layout.NETWORK_BYTES].view(layout.NETWORK)[0]
    return network


@kernel
def _lowest_bit(bits: int) -> int:
    """Return the place of the lowest bit that is set."""
    return int(_PLACES[np.uint64(bits & -bits) % np.uint64(_MODULUS)])


@kernel
def _holds(words: Words, atom: int) -> bool:
    return bool(words[atom // BITS] >> atom % BITS & 1)


@kernel
def _run(context: Bytes, words: Words, program: int) -> None:
    """Derive the atoms of one program, by setting their bits in `words`.

    For each trigger that holds, its tests run in order. A test passes if
    `words[source] & mask == wanted`, or the opposite if it is `inverted`. If all tests of a rule
    pass, the last one does `words[target] |= heads & words[carried]`. A recursive stratum is run
    again until no bit changes.
    """
    network = _network_of(context)
    tests = context[layout.NETWORK_BYTES : network.ends[0]].view(layout.TEST)
    groups = context[network.ends[0] : network.ends[1]].view(layout.GROUP)
    starts = context[network.ends[3] : network.ends[4]].view(np.uint32)
    index, changed = network.programs[program], 0
    while index < network.programs[program + 1]:
        group: Group = groups[index]
        triggers = words[group.source] & group.mask
        while triggers:
            start, met = group.first_start + _lowest_bit(triggers), True
            triggers &= triggers - 1
            for place in range(starts[start], starts[start + 1]):
                test: Test = tests[place]
                met &= (words[test.source] & test.mask == test.wanted) != test.inverted
                heads = test.heads & words[test.carried] & -int(met)
                changed |= heads & ~words[test.target]
                words[test.target] |= heads
                met |= test.heads != 0
        index += 1
        if group.again >= 0 and changed:
            index, changed = group.again, 0


@kernel
def _report_fault(network: Network, board: Board, fault: int, player: int) -> None:
    """End the game, and have the referee raise an error that says which rule of GDL broke."""
    board.header.done = True
    call_back(network.referee, np.int64(fault), np.int64(player), np.int64(board.header.tick))  # type: ignore[arg-type]


@kernel
def _read_goals(context: Bytes, board: Board, words: Words) -> None:
    """Read each player's one goal from the derived atoms."""
    network = _network_of(context)
    for player in range(board.header.players):
        board.goals[player] = -1.0
    for payoff in context[network.ends[1] : network.ends[2]].view(layout.PAYOFF):
        if _holds(words, payoff.atom):
            is_odd = np.isnan(payoff.value)
            if is_odd or board.goals[payoff.player] >= 0:
                fault = layout.ODD_GOAL if is_odd else layout.TWO_GOALS
                _report_fault(network, board, fault, payoff.player)
            board.goals[payoff.player] = 0.0 if is_odd else payoff.value
    for player in range(board.header.players):
        if board.goals[player] < 0:
            _report_fault(network, board, layout.NO_GOAL, player)


@entry()
def play(context: Bytes, state: Bytes, joint: Keys) -> None:
    """Play a joint move. Given an empty one, only derive the legal moves, the end and the goals."""
    network, board = _network_of(context), board_of(state)
    header, words = board.header, state[BOARD_BYTES:].view(np.int64)
    if len(joint):
        for player in range(header.players):
            move = int(joint[player])
            words[network.legal[header.players] + move // BITS] |= 1 << move % BITS
        _run(context, words, np.int64(layout.MOVE))  # type: ignore[arg-type]
        for index in range(network.fluent_words):
            words[1 + index] = words[network.next_word + index]
        header.tick += 1
    for index in range(network.legal[0], len(words)):
        words[index] = 0
    _run(context, words, np.int64(layout.TURN))  # type: ignore[arg-type]
    header.done = _holds(words, network.terminal)
    if header.done:
        _run(context, words, np.int64(layout.END))  # type: ignore[arg-type]
        _read_goals(context, board, words)
        return
    for player in range(header.players):
        legal = 0
        for index in range(network.legal[player], network.legal[player + 1]):
            legal |= words[index]
        if not legal or header.tick >= layout.MAX_TICKS:
            _report_fault(network, board, layout.ENDLESS if legal else layout.NO_MOVE, player)


@entry()
def moves(context: Bytes, state: Bytes, player: int, out: Keys) -> int:
    network, words, count = _network_of(context), state[BOARD_BYTES:].view(np.int64), 0
    for index in range(network.legal[player], network.legal[player + 1]):
        bits = words[index]
        while bits:
            if count == MAX_MOVES:
                fault, tick = np.int64(layout.TOO_MANY_MOVES), np.int64(board_of(state).header.tick)
                call_back(network.referee, fault, player, tick)  # type: ignore[arg-type]
                return count
            out[count] = (index - network.legal[0]) * BITS + _lowest_bit(bits)
            bits, count = bits & (bits - 1), count + 1
    return count


@entry()
def position_hash(context: Bytes, state: Bytes) -> int:
    network, words = _network_of(context), state[BOARD_BYTES:].view(np.int64)
    kept = context[network.ends[2] : network.ends[3]].view(np.int64)
    timeless = board_of(state).timeless
    digest = mix(1, 2 * int(timeless))
    for index in range(network.fluent_words):
        word = words[1 + index] & kept[index] if timeless else words[1 + index]
        digest = mix(mix(digest, word), index)  # twice, or two words' changes could cancel
    return digest


@entry()
def goal(context: Bytes, state: Bytes, player: int) -> float:
    """Return the player's goal, or 50 before the end: GDL defines goals only in terminal states."""
    board = board_of(state)
    return board.goals[player] if board.header.done else BEST_GOAL / 2
