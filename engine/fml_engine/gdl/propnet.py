"""Lay a ground game out as a propositional network, in the buffers that the kernel reads.

`kernels/layout.py` gives the order of the bits. There are three programs: one derives `legal` and
`terminal` from the fluents, one `next` from those and the moves, and one the goals at the end.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.multiplayer.fluents import space_of_fluents
from fml_engine.contract.space import Space
from fml_engine.gdl.analysis import find_counters, in_order
from fml_engine.gdl.checking import goal_value
from fml_engine.gdl.graphs import reached
from fml_engine.gdl.grounding import Ground
from fml_engine.gdl.kernels import layout
from fml_engine.gdl.kernels.layout import BITS, GROUP, NETWORK, ONES, PAYOFF, TEST, Network
from fml_engine.gdl.kernels.playing import board_of
from fml_engine.gdl.keywords import DOES, GOAL, INIT, LEGAL, NEXT, TERMINAL, TRUE
from fml_engine.gdl.kif import Term, written
from fml_engine.gdl.programs import Programs


class Propnet(NamedTuple):
    context: Bytes  # without a referee
    start: Bytes  # with the first fluents, from which nothing is derived yet
    roles: tuple[str, ...]
    fluents: tuple[str, ...]  # in the order of their bits
    space: Space
    moves: dict[int, str]  # the name of each move's number
    has_clock: bool  # a counter that a search may leave out of its keys


def build_propnet(ground: Ground, roles: Sequence[Term]) -> Propnet:
    header = np.zeros(NETWORK.itemsize, np.uint8)
    network: Network = header.view(NETWORK)[0]
    fluents = in_order(it for (it,) in ground.of(TRUE))
    network.fluent_words = _words(len(fluents))
    network.legal[0] = legal = 1 + _words(len(fluents))
    moves: dict[tuple[Term, ...], int] = {}
    for player, role in enumerate(roles):
        role_moves = in_order(move for who, move in ground.of(LEGAL) if who == role)
        first = int(network.legal[player] - legal) * BITS
        moves |= {(role, move): number for number, move in enumerate(role_moves, first)}
        network.legal[player + 1] = network.legal[player] + _words(len(role_moves))
    does = int(network.legal[len(roles)])
    network.next_word = later = does + (does - legal)

    places: dict[tuple[Term, ...], int] = {(it,): place for place, it in enumerate(fluents)}
    bits: dict[int, int] = {}
    blocks = (TRUE, places, 1), (LEGAL, moves, legal), (DOES, moves, does), (NEXT, places, later)
    for relation, offsets, word in blocks:
        atoms = ground.of(relation).items()
        bits |= {atom: word * BITS + offsets[it] for it, atom in atoms if it in offsets}
    payoffs = [
        (atom, roles.index(role), np.nan if (value := goal_value(term)) is None else value)
        for (role, term), atom in ground.of(GOAL).items()
        if role in roles
    ]
    reads, terminal = ground.reads(), ground.of(TERMINAL)[()]
    of_turn = reached(reads, [terminal, *(ground.of(LEGAL)[it] for it in moves)])
    of_move = reached(reads, ground.of(NEXT).values()) - of_turn
    of_end = reached(reads, (atom for atom, _, _ in payoffs)) - of_turn
    others = sorted((of_turn | of_move | of_end) - bits.keys())
    free = later + _words(len(fluents))
    bits |= {atom: bit for bit, atom in enumerate(others, free * BITS)}

    present = {atom: ground.of(TRUE)[it] for it, atom in ground.of(NEXT).items()}
    programs = Programs(ground, bits, present, set(ground.of(DOES).values()))
    for needed in (of_turn, of_move, of_end):
        programs.add({atom: reads[atom] for atom in sorted(needed) if atom in reads})
    counters = (it for it in find_counters(ground).values() if it.is_independent)
    clock = [places[fluent,] for it in counters for fluent in it.fluents]
    arrays = [
        np.array(programs.tests, TEST),
        np.array(programs.groups, GROUP),
        np.array([(bits[atom], *rest) for atom, *rest in payoffs], PAYOFF),
        ONES ^ _packed(clock, _words(len(fluents))),
        np.array(programs.starts, np.uint32),
    ]
    network.ends[:] = len(header) + np.cumsum([it.nbytes for it in arrays])
    network.programs[:], network.terminal = programs.firsts, bits[terminal]
    context = np.concatenate([header, *(it.view(np.uint8) for it in arrays)])

    initial = [*range(BITS), *(BITS + places[it] for it in ground.of(INIT))]
    words = _packed(initial, free + _words(len(others))).view(np.uint8)
    start = np.concatenate([np.zeros(layout.BOARD_BYTES, np.uint8), words])
    board_of(start).header.used, board_of(start).header.players = len(start), len(roles)
    names = {number: written(move) for (_, move), number in moves.items()}
    role_names, fluent_names = tuple(map(written, roles)), tuple(map(written, fluents))
    space = space_of_fluents(fluent_names)
    return Propnet(context, start, role_names, fluent_names, space, names, bool(clock))


def _words(bits: int) -> int:
    """Return the number of words that hold so many bits."""
    return -(-bits // BITS)


def _packed(bits: Iterable[int], count: int) -> np.ndarray:
    """Return `count` words in which the given bits are set."""
    words = np.zeros(count, np.int64)
    for bit in bits:
        words[bit // BITS] |= 1 << bit % BITS
    return words
