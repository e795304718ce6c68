"""What the tests of GDL share."""

import functools
import itertools
import math
import re
from collections import Counter

import numpy as np

import fml
from fml_engine.contract.compiled.multiplayer import MAX_MOVES
from fml_engine.gdl.analysis import analyse
from fml_engine.gdl.description import Description
from fml_engine.gdl.kernels.layout import BOARD_BYTES

KEYWORDS = "<= role init true next legal does goal terminal distinct not or base input"

TAKE_AWAY = """; Take one or two of seven; whoever takes the last wins
(role a) (role b) (init (left 7)) (init (turn a)) (other a b) (other b a)
(less 7 6) (less 6 5) (less 5 4) (less 4 3) (less 3 2) (less 2 1) (less 1 0)
(<= (after ?x 1 ?y) (less ?x ?y))
(<= (after ?x 2 ?z) (less ?x ?y) (less ?y ?z))
(<= (legal ?r (take ?n)) (true (turn ?r)) (true (left ?x)) (after ?x ?n ?y))
(<= (legal ?r wait) (role ?r) (not (true (turn ?r))))
(<= (next (left ?y)) (does ?r (take ?n)) (true (left ?x)) (after ?x ?n ?y))
(<= (next (turn ?s)) (true (turn ?r)) (other ?r ?s))
(<= terminal (true (left 0)))
(<= (goal ?r 0) (true (turn ?r)))
(<= (goal ?r 100) (role ?r) (not (true (turn ?r))))
"""

load = functools.cache(fml.load_game)


def written(folder, text, name="game"):
    (path := folder / f"{name}.kif").write_text(text, encoding="utf-8")
    return path


def analysed(path):
    source = Description.read(path)
    return analyse(source.rules, source.grounded())


def renamed(text):
    """Return the text with every symbol but keywords and goal values replaced, and the names."""
    text = re.sub(";.*", "", text.lower())
    kept = {*KEYWORDS.split(), "0", "100", *re.findall(r"\(goal \S+ (\d+)", text)}
    symbols = sorted(set(re.findall(r"(?<![^\s(])[^\s()?][^\s()]*", text)) - kept)
    numbers = np.random.default_rng(0).permutation(len(symbols))
    names = {old: f"z{number}" for old, number in zip(symbols, numbers, strict=True)}
    return re.sub(r"[^\s()]+", lambda it: names.get(it[0], it[0]), text), names


def derive(strata, facts):
    """Return the least model of strata of ground rules, each a head and (atom, holds) pairs."""
    for rules in strata:
        while fresh := {
            head
            for head, body in rules
            if head not in facts and all((atom in facts) == holds for atom, holds in body)
        }:
            facts = facts | fresh
    return facts


class Walk:
    """Goes through a game's states by its compiled rules alone, which is quick."""

    def __init__(self, game):
        self.start = game.reset().position
        self._keys = np.zeros(MAX_MOVES, np.int32)
        self._done = self.start.header.dtype.fields["done"][1]

    def legal(self, state):
        if state[self._done]:
            return [[]]
        start, keys = self.start, self._keys
        counts = (
            start.rules.moves(start.context, state, it, keys) for it in range(len(start.roles))
        )
        return [keys[:count].tolist() for count in counts]

    def children(self, state):
        for joint in itertools.product(*self.legal(state)):
            self.start.rules.play(self.start.context, child := state.copy(), np.int32(joint))
            yield child[BOARD_BYTES:].tobytes(), child

    def paths(self, depth):
        """The number of joint-move sequences of each length."""
        states, ways, counts = {b"": self.start.buffer}, Counter({b"": 1}), []
        while True:
            widths = {key: math.prod(map(len, self.legal(states[key]))) for key in ways}
            counts.append(sum(ways[key] * widths[key] for key in ways))
            if len(counts) == depth:
                return counts
            earlier, ways = ways, Counter()
            for key, count in earlier.items():
                children = list(self.children(states[key]))
                states.update(children)
                for child, _ in children:
                    ways[child] += count

    def census(self):
        """Return the states, the terminal ones, and the complete games by their goals."""
        known, ends, start = {}, set(), self.start

        def games(key, state):
            if key not in known:
                known[key] = sum((games(*it) for it in self.children(state)), Counter())
                if not known[key]:
                    players = range(len(start.roles))
                    known[key][
                        tuple(start.rules.goal(start.context, state, n) for n in players)
                    ] = 1
                    ends.add(key)
            return known[key]

        outcomes = games(b"", start.buffer)
        return len(known), len(ends), outcomes


def minimax(position, known):
    """The first role's goal in a zero-sum game of two who take turns."""
    key = tuple(position.facts(0))
    if key not in known:
        first, second = position.moves(0), position.moves(1)
        values = []
        for joint in itertools.product(first, second):
            (child := position.copy()).play(joint)
            values.append(minimax(child, known))
        known[key] = (max if len(first) > 1 else min)(values) if values else position.goal(0)
    return known[key]
