"""A policy that heads for unvisited cells and untouched types."""

import heapq
import random
from collections import Counter, defaultdict

import numpy as np

from fml.collecting.policies import Memory, RandomPolicy
from fml_engine.contract.observation import Observation

Cell = tuple[int, int]

_DIRECTIONS = {"UP": (0, -1), "LEFT": (-1, 0), "DOWN": (0, 1), "RIGHT": (1, 0)}
_TRIED, _BLOCKED, _FATAL, _GAINED = range(4)  # what the memory counts for each type
_WANDER = 0.12  # chance a tick of leaving the route for a few random actions
_ROUTE_TICKS = 12  # a route is planned anew after this many, since things move
_PATIENCE = 3  # ticks without a move, after which the way counts as blocked
_SEARCHED_CELLS = 300
_UNVISITED = 0.02  # the lure of such a cell; that of an untouched type is 1


class Explorer:
    """Walks to the cell with the most novelty for its distance, with random actions in between.

    A type is untouched again for each type of avatar and each set of resources held, since a
    key changes what a door does. Types that were worth score keep some lure, which leads to wins.
    """

    def __init__(self, chance: random.Random, memory: Memory) -> None:
        self._chance, self._memory = chance, memory
        self._wanderer = RandomPolicy(chance, memory)
        self._wandering = self._route_age = self._stuck = 0
        self._route: list[Cell] = []  # the next cell comes last
        self._visits: Counter[Cell] = Counter()
        self._targeted: Counter[Cell] = Counter()

    def act(self, seen: Observation) -> str:
        avatar = _avatar(seen)
        if not self._wandering and self._chance.random() < _WANDER:
            self._wandering, self._route = self._chance.randint(1, 3), []
        if avatar and not self._wandering:
            here = avatar[1]
            if self._route and self._route[-1] == here:
                self._route.pop()
            self._route_age += 1
            if self._route_age > _ROUTE_TICKS or not self._way(here):
                self._plan(seen, avatar[0], here)
            if action := self._way(here):
                return action
        self._wandering = max(self._wandering - 1, 0)
        return self._wanderer.act(seen)

    def learn(self, before: Observation, after: Observation) -> None:
        """Count what came of heading into a cell, for each type in it."""
        old, new = _avatar(before), _avatar(after)
        if not old or after.last_action not in _DIRECTIONS:
            self._stuck = 0
            return
        (situation, cell, position), (dx, dy) = old, _DIRECTIONS[after.last_action]
        moved = not new or new[2] != position
        self._stuck = 0 if moved or after.last_action != before.last_action else self._stuck + 1
        blocked = self._stuck >= _PATIENCE - 1
        if not (blocked or after.done or not new or new[1] != cell):
            return
        self._visits[new[1] if new else cell] += 1
        for name in _contents_at(before, (cell[0] + dx, cell[1] + dy)):
            counts = self._memory.setdefault(f"{situation}: {name}", [0, 0, 0, 0])
            counts[_TRIED] += 1
            counts[_BLOCKED] += blocked
            counts[_FATAL] += after.outcome == "loss"
            counts[_GAINED] += after.score > before.score or after.outcome == "win"
        if blocked:
            self._route, self._stuck = [], 0

    def _way(self, here: Cell) -> str | None:
        if not self._route:
            return None
        offset = self._route[-1][0] - here[0], self._route[-1][1] - here[1]
        return next((name for name, step in _DIRECTIONS.items() if step == offset), None)

    def _plan(self, seen: Observation, situation: str, start: Cell) -> None:
        """Dijkstra's search, in which a type costs more the more often it blocked or killed."""
        contents = _contents(seen)
        lures, costs = {}, {}
        for name in seen.type_names:
            tried, blocked, fatal, gained = self._memory.get(f"{situation}: {name}", [0] * 4)
            lures[name] = (1 + 0.3 * gained) / (1 + tried)
            costs[name] = 1 + 40 * ((blocked + fatal) / (1 + tried)) ** 2
        steps = [_DIRECTIONS[action] for action in seen.actions if action in _DIRECTIONS]
        columns, rows = seen.width // seen.block_size, seen.height // seen.block_size
        queue, parents = [(0.0, start)], {start: start}
        best, best_worth = start, 0.0
        while queue and len(parents) < _SEARCHED_CELLS:
            cost, here = heapq.heappop(queue)
            for dx, dy in steps:
                cell = here[0] + dx, here[1] + dy
                if cell in parents or not (0 <= cell[0] < columns and 0 <= cell[1] < rows):
                    continue
                parents[cell], names = here, contents.get(cell, ())
                toll = max([costs[name] for name in names], default=1)
                lure = max([lures[name] for name in names], default=0)
                lure += _UNVISITED / toll / (1 + self._visits[cell]) ** 2
                worth = lure / (cost + 4) / (1 + self._targeted[cell]) ** 2
                worth *= 1 + self._chance.random()
                if worth > best_worth:
                    best, best_worth = cell, worth
                heapq.heappush(queue, (cost + toll, cell))
        self._route, self._route_age = [], 0
        while best != start:
            self._route.append(best)
            best = parents[best]
        if 0 < len(self._route) <= _ROUTE_TICKS // 2:
            self._targeted[self._route[0]] += 1


def _avatar(seen: Observation) -> tuple[str, Cell, Cell] | None:
    """Return its type with the resources held, the cell of its centre, and its position."""
    for kind, category in enumerate(seen.categories):
        if category == "avatar":
            for _, _, x, y, w, h, *_ in seen.objects.compress(
                seen.objects["type"] == kind
            ).tolist():
                cell = (x + w // 2) // seen.block_size, (y + h // 2) // seen.block_size
                return " ".join([seen.type_names[kind], *sorted(seen.resources)]), cell, (x, y)
    return None


def _cells(seen: Observation) -> tuple[np.ndarray, np.ndarray]:
    objects, block = seen.objects, seen.block_size
    return (objects["x"] + objects["w"] // 2) // block, (objects["y"] + objects["h"] // 2) // block


def _contents(seen: Observation) -> dict[Cell, list[str]]:
    contents = defaultdict(list)
    columns, rows = _cells(seen)
    for column, row, kind in zip(
        columns.tolist(), rows.tolist(), seen.objects["type"].tolist(), strict=True
    ):
        contents[column, row].append(seen.type_names[kind])
    return contents


def _contents_at(seen: Observation, cell: Cell) -> list[str]:
    columns, rows = _cells(seen)
    kinds = seen.objects["type"][(columns == cell[0]) & (rows == cell[1])]
    return [seen.type_names[kind] for kind in sorted(set(kinds.tolist()))]
