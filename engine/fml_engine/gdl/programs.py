"""Compile ground rules into the bitwise tests that `kernels/playing.py` runs.

1. Heads are sorted into stages, each of which reads only earlier ones. A stage with recursive
   rules is repeated until its least fixed point.
2. A rule gets a *trigger*: a move in its body, or else a condition that many rules share. It is
   tried only if that holds, so most rules cost nothing in a step.
3. Its other conditions in one word become one test, `word & mask == wanted`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from typing import NamedTuple

from fml_engine.gdl.graphs import stages
from fml_engine.gdl.grounding import Body, Ground
from fml_engine.gdl.kernels.layout import BITS

_ALWAYS = 0  # the bit of the trigger that always holds
_LEAST_SHARED = 6  # rules; for fewer, a trigger costs more than it saves

_Test = tuple[int, int, int, int, int, int, bool]


class _Rule(NamedTuple):
    head: int
    body: Body
    carries: bool  # a frame rule: its head is `next(F)`, and it also needs `true(F)`


class Programs:
    """Collects the tests of several programs.

    `bits` has each atom's place in the state, `present` the atom `true(F)` for each atom `next(F)`,
    and `moves` the `does` atoms.
    """

    def __init__(
        self, ground: Ground, bits: Mapping[int, int], present: Mapping[int, int], moves: set[int]
    ) -> None:
        self._bodies, self._bits, self._present, self._moves = ground.bodies, bits, present, moves
        self.tests: list[_Test] = []  # with the fields of `layout.Test`
        self.groups: list[tuple[int, int, int, int]] = []  # with those of `layout.Group`
        self.starts: list[int] = []  # indices into `tests`, BITS + 1 for each group
        self.firsts = [0]  # the first group of each program, and the end

    def add(self, reads: Mapping[int, set[int]]) -> None:
        """Add a program that derives the keys of `reads`, each from the atoms that it maps to."""
        for heads, repeats in stages(reads):
            self._add_stage(heads, repeats)
        self.firsts.append(len(self.groups))

    def _add_stage(self, heads: Iterable[int], repeats: bool) -> None:
        rules = []
        for head in heads:
            fluent = self._present.get(head)
            for body in self._bodies[head]:
                rules.append(_Rule(head, tuple(it for it in body if it != fluent), fluent in body))
        shares = Counter(it for rule in rules for it in rule.body if it > 0)
        priority = {it: n + len(rules) if it in self._moves else n for it, n in shares.items()}
        triggered: dict[int, list[_Rule]] = defaultdict(list)
        for head, body, carries in rules:
            best = max((it for it in body if it > 0), key=priority.__getitem__, default=0)
            if best in self._moves or shares[best] >= _LEAST_SHARED:
                rest = tuple(it for it in body if it != best)
                triggered[self._bits[best]].append(_Rule(head, rest, carries))
            else:
                triggered[_ALWAYS].append(_Rule(head, body, carries))
        first, words = len(self.groups), sorted({bit // BITS for bit in triggered})
        for word in words:
            mask, start = 0, len(self.starts)
            for place, bit in zip(range(BITS), count(word * BITS)):
                self.starts.append(len(self.tests))
                if bit in triggered:
                    mask |= 1 << place
                    self.tests += self._tests_of(triggered[bit])
            self.starts.append(len(self.tests))
            self.groups.append((mask, word, start, first if repeats and word == words[-1] else -1))

    def _tests_of(self, rules: Collection[_Rule]) -> list[_Test]:
        """Return the tests of rules that have one trigger.

        Rules with the same body share their tests. Rules with the same heads and one positive
        condition each merge into one test for any of those bits.
        """
        shared: dict[tuple[Body, int, int], int] = defaultdict(int)
        for head, body, carries in rules:
            target, place = divmod(self._bits[head], BITS)
            carried = self._bits[self._present[head]] // BITS if carries else 0
            shared[body, target, carried] |= 1 << place
        tests: list[_Test] = []
        any_of: dict[tuple[int, int, int, int], int] = defaultdict(int)
        for (body, target, carried), heads in shared.items():
            masks: dict[int, list[int]] = {} if body else {0: [0, 0]}
            for literal in body:
                source, place = divmod(self._bits[abs(literal)], BITS)
                pair = masks.setdefault(source, [0, 0])
                pair[0] |= 1 << place
                pair[1] |= (literal > 0) << place
            source, (mask, wanted) = masks.popitem()
            if len(body) == 1 and wanted:
                any_of[heads, source, target, carried] |= mask
                continue
            tests += [(it[0], it[1], 0, word, target, 0, False) for word, it in masks.items()]
            tests.append((mask, wanted, heads, source, target, carried, False))
        return tests + [(mask, 0, *key, True) for key, mask in any_of.items()]
