"""Iterative deepening (Korf, 1985) with a transposition table, for games of one player.

The depth limit rises by one until a goal of 100 is found or every line has been followed to its
end. Slices of that alternate with dives: depth-first searches in random order without a limit,
which share the table and find long plans.
"""

import math
from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np

from fml_engine.contract.compiled.multiplayer import BEST_GOAL
from fml_engine.contract.errors import InputError
from fml_engine.contract.multiplayer.position import Position
from fml_search.base import Branch
from fml_search.compiled.deepening.layout import MAX_DEPTH
from fml_search.compiled.deepening.table import COMPLETE, ENTRY, Entry, holds, slot_of
from fml_search.compiled.search import NONE, Array
from fml_search.multiplayer.depth_first import DepthFirstSearch
from fml_search.multiplayer.searcher import Budget, JointSearcher, changes_between
from fml_search.timer import time_had_ns

STEPS_PER_CALL = 1_000
_SLICE_STEPS = 20_000  # steps of the deepening, and then of a dive


class DeepeningOptions(msgspec.Struct, frozen=True):
    memory_mb: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = 100


def goal_of_plan(position: Position, plan: Sequence[int]) -> float:
    """Return the goal that a plan reaches, or `NONE` unless it is legal and ends the game."""
    position = position.copy()
    for move in plan:
        if move not in position.moves(0):
            return NONE
        position.play([move])
    return position.goal(0) if position.header.done else NONE


class Deepening(JointSearcher[DeepeningOptions]):
    """Plays the best plan found so far, which it has checked by replaying it.

    At first, positions that differ only in a step counter count as one. That may hide a plan but
    cannot invent one, so the deepening starts again with exact keys once it has seen them all.
    """

    name, _options = "deepening", DeepeningOptions()

    def reset(self) -> None:
        super().reset()
        self._history: tuple[tuple[int, ...], ...] | None = None  # that led to the last search
        self._table = np.zeros(0, ENTRY)
        self.plan, self.value = list[int](), float(NONE)  # the best so far, and its goal

    def _new_table(self) -> Array:
        try:
            return np.zeros(self._options.memory_mb * 10**6 // ENTRY.itemsize, ENTRY)
        except MemoryError:
            raise InputError("memory_mb is more than this machine has; lower it") from None

    def _forget(self) -> None:
        self._table, self.plan, self.value = self._new_table(), [], float(NONE)
        self._limit, self._merges = 1, True

    def _choose(self, position: Position, player: int, budget: Budget) -> int:
        if len(position.roles) > 1:
            raise InputError("deepening is for games of one player; here, choose uct")
        self._follow_history(position)
        if not self._is_solved(position):
            self._search(position, budget.calls * STEPS_PER_CALL, budget.deadline)
        return self.plan[0] if self.plan else position.moves(0)[0]

    def _follow_history(self, position: Position) -> None:
        """Advance the plan by the moves played. Off the plan, start anew.

        The old table would hide endings that are now the best.
        """
        earlier, self._history = self._history, position.history
        played = [move for (move,) in position.history[len(earlier or ()) :]]
        if earlier is None or not played or position.history[: len(earlier)] != earlier:
            return self._forget()
        self._limit, self.plan = max(1, self._limit - len(played)), self.plan[len(played) :]
        if self.value != NONE and goal_of_plan(position, self.plan) != self.value:
            self._forget()

    def _is_solved(self, position: Position) -> bool:
        known = self._entry(position)
        return self.value >= BEST_GOAL or (known is not None and known.depth == COMPLETE)

    def _search(self, position: Position, steps: int, deadline: int) -> None:
        deep = DepthFirstSearch(position, self._table)
        dive = DepthFirstSearch(position, self._table, self._next_seed())
        used, slice_steps = 0, min(_SLICE_STEPS, steps // 2)
        while used < steps and not self._is_solved(position):
            self._deepen(position, deep, min(slice_steps, steps - used), deadline)
            if not self._is_solved(position):
                dive.begin(position, MAX_DEPTH)
                left = steps - int(deep.dfs.steps + dive.dfs.steps)
                plan = dive.advance(min(slice_steps, left), deadline, self.value)
                self._adopt_if_better(position, plan)
                dive.stop()
            before, used = used, int(deep.dfs.steps + dive.dfs.steps)
            if used == before or time_had_ns() > deadline:
                break
        deep.stop()
        self.calls_used = -(-used // STEPS_PER_CALL)

    def _deepen(
        self, position: Position, deep: DepthFirstSearch, steps: int, deadline: int
    ) -> None:
        """Go on for `steps` steps, raising the limit each time that a search is complete."""
        last_step, timeless = deep.dfs.steps + steps, position.timeless()
        while self._limit <= MAX_DEPTH and not self._is_solved(position):
            root = timeless if self._merges and timeless else position
            if deep.is_over:
                known = self._entry(root)
                if known is not None and self._limit <= known.depth < COMPLETE:
                    self._limit = int(known.depth) + 1
                deep.begin(root, self._limit)
            left = last_step - deep.dfs.steps
            self._adopt_if_better(position, deep.advance(left, deadline, self.value))
            if not deep.is_over:
                return
            self._limit += 1
            if root is timeless and not deep.dfs.cutoffs:
                self._limit, self._merges = 1, False

    def _adopt_if_better(self, position: Position, plan: list[int]) -> None:
        if plan and (value := goal_of_plan(position, plan)) > self.value:
            self.plan, self.value = plan, value

    def _entry(self, position: Position) -> Entry | None:
        key = position.rules.hash(position.context, position.buffer)
        entry: Entry = self._table[slot_of(self._table, key)]
        return entry if holds(entry, key) else None

    def _branches(self, position: Position, player: int, depth: int) -> list[Branch]:
        return self._below(position, depth, self.plan)

    def _below(self, position: Position, depth: int, plan: Sequence[int]) -> list[Branch]:
        branches = []
        for move in position.moves(0) if depth else ():
            child = position.copy()
            child.play([move])
            rest, notes = (plan[1:], ["plan"]) if move in plan[:1] else ((), [])
            looked_up = (self._entry(it) for it in (child, child.timeless()) if it)
            entries = [it for it in looked_up if it is not None]
            if child.header.done:
                steps, value, below = 1, child.goal(0), []
                notes.append("the end")
            elif entries:
                best = max(entries, key=lambda it: (it.value, it.depth))
                value = math.nan if best.value == NONE else float(best.value)
                steps = sum(int(it.steps) for it in entries)
                below = self._below(child, depth - 1, rest)
                notes += _notes(child, best)
            else:
                continue
            name, changes = child.move_name(0, move), changes_between(position, child)
            branches.append(Branch(name, steps, value, tuple(notes), below, changes))
        return branches


def _notes(position: Position, entry: Entry) -> list[str]:
    notes = [f"best move {position.move_name(0, entry.move)}"] if entry.move != NONE else []
    if entry.depth != NONE:
        notes.append("fully explored" if entry.depth == COMPLETE else f"depth {entry.depth}")
    return notes
