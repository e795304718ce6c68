"""Count-based exploration of a board: head for untouched types and unvisited cells.

For each type it counts how often the avatar tried to enter it, and was blocked, died or gained.
A cell takes the largest of each of these over the types in it:

    bonus = (1 + 0.3 * gained) / (1 + tried)
    cell_cost = 1 + 40 * ((blocked + fatal) / (1 + tried))^2

With d the cost of the cheapest route up to the cell, the goal is the cell that maximises

    priority = (bonus + 0.02 / cell_cost / (1 + visits)^2) / (d + 5) / (1 + times_targeted)^2

times a noise that is uniform between 1 and 2.
"""

from typing import NamedTuple

import numpy as np

from fml.agents.learning.compiled.routes import Grid, relax_costs
from fml.agents.policies import Memory, Policy, RandomPolicy, Start
from fml_engine.contract.board import avatars_of, shape_of
from fml_engine.contract.observation import Observation

Cell = tuple[int, int]  # row, column

_DIRECTIONS = {"UP": (-1, 0), "LEFT": (0, -1), "DOWN": (1, 0), "RIGHT": (0, 1)}
_TRIED, _BLOCKED, _FATAL, _GAINED = range(4)  # what the memory counts for each type
# Each episode draws how often it leaves its route for a few random actions, and for USE.
_RANDOM_PROBABILITIES = (0.03, 0.1, 0.25)
_USE_PROBABILITIES = (0.02, 0.2, 0.5)
_LONGEST_OPENING = 10  # random actions, so that episodes do not all begin alike
_ROUTE_TICKS = 12  # a route is planned anew after this many, since things move
_PATIENCE = 2  # repeats of an action without a move, after which the way counts as blocked
_UNVISITED_BONUS = 0.02  # of a cell; the exploration bonus of an untouched type is 1
_DETOUR = 40  # cells that it would rather walk than cross what always blocks or kills


class _Avatar(NamedTuple):
    situation: str  # its type and the resources that it holds
    cell: Cell
    position: tuple[int, int]


class CoveragePolicy(Policy):
    """Follows the cheapest route to the cell of highest priority, with some random actions.

    Types are counted apart for each type of avatar and each set of resources held, since a key
    changes what a door does. Types that gave score keep some bonus, which leads to wins.
    """

    def __init__(self, start: Start, memory: Memory) -> None:
        super().__init__(start)
        rng, first = start.rng, start.first
        self._memory, self._random_policy = memory, RandomPolicy(start)
        self._random_probability = rng.choice(_RANDOM_PROBABILITIES)
        self._use_probability = rng.choice(_USE_PROBABILITIES)
        self._noise = np.random.default_rng(rng.getrandbits(32))
        self._avatar = _find_avatar(first)
        self._random_left = rng.randint(0, _LONGEST_OPENING)
        self._route_age = self._stuck = 0
        self._route: list[Cell] = []  # the next cell comes last
        self._visits = np.zeros(shape_of(first))  # [rows, columns]
        self._targeted = np.zeros(shape_of(first))  # [rows, columns]: how often it was a near goal

    def act(self) -> str:
        if "USE" in self._seen.actions and self._rng.random() < self._use_probability:
            return "USE"
        if not self._random_left and self._rng.random() < self._random_probability:
            self._random_left = self._rng.randint(1, 3)
        if self._random_left or not self._avatar:
            self._random_left = max(self._random_left - 1, 0)
            return self._random_policy.act()
        if self._route and self._route[-1] == self._avatar.cell:
            self._route.pop()
        self._route_age += 1
        if self._route_age > _ROUTE_TICKS or not self._next_action(self._avatar.cell):
            self._plan(self._avatar)
        action = self._next_action(self._avatar.cell)
        if not action:
            return self._random_policy.act()
        ahead = self._counts_ahead(self._seen, self._avatar, action)
        danger = max((counts[_FATAL] / (1 + counts[_TRIED]) for counts in ahead), default=0)
        if self._rng.random() < danger:
            self._route = []
            return "NIL"
        return action

    def see(self, after: Observation) -> None:
        """Count what came of heading into a cell, for each type in it."""
        self._random_policy.see(after)
        before, old, new = self._seen, self._avatar, _find_avatar(after)
        self._seen, self._avatar = after, new
        unmoved = old and new and new.position == old.position
        self._stuck = self._stuck + 1 if unmoved and after.last_action == before.last_action else 0
        if not old or after.last_action not in _DIRECTIONS:
            return
        blocked = self._stuck >= _PATIENCE
        if new and new.cell == old.cell and not (blocked or after.done):
            return
        self._visits[(new or old).cell] += 1
        for counts in self._counts_ahead(before, old, after.last_action):
            counts[_TRIED] += 1
            counts[_BLOCKED] += blocked
            counts[_FATAL] += after.outcome == "loss"
            counts[_GAINED] += after.score > before.score or after.outcome == "win"
        if blocked:
            self._route, self._stuck = [], 0

    def _counts_ahead(self, seen: Observation, avatar: _Avatar, action: str) -> list[list[int]]:
        """Return the memory's entries for the types that overlap the cell in a direction."""
        objects, block = seen.objects, seen.block_size
        top, left = (block * (avatar.cell[i] + _DIRECTIONS[action][i]) for i in (0, 1))
        across = (objects["x"] < left + block) & (left < objects["x"] + objects["w"])
        inside = across & (objects["y"] < top + block) & (top < objects["y"] + objects["h"])
        names = sorted({seen.type_names[number] for number in objects["type"][inside].tolist()})
        return [self._memory.setdefault(f"{avatar.situation}: {name}", [0] * 4) for name in names]

    def _next_action(self, here: Cell) -> str | None:
        """Return the action that leads to the route's next cell, if that is a neighbour."""
        offset = self._route and (self._route[-1][0] - here[0], self._route[-1][1] - here[1])
        return next((name for name, step in _DIRECTIONS.items() if step == offset), None)

    def _plan(self, avatar: _Avatar) -> None:
        """Choose a goal and a route to it, by the formulas above."""
        seen = self._seen
        known = [self._memory.get(f"{avatar.situation}: {name}") for name in seen.type_names]
        tried, blocked, fatal, gained = np.array([counts or [0] * 4 for counts in known]).T
        type_bonuses = (1 + 0.3 * gained) / (1 + tried)
        detours = _DETOUR * ((blocked + fatal) / (1 + tried)) ** 2
        bonuses, cell_costs = _by_cell(seen, type_bonuses, detours)
        cell_costs += 1
        costs = np.full_like(cell_costs, np.inf)
        costs[avatar.cell] = 0
        relax_costs(cell_costs, costs, "LEFT" in seen.actions, "UP" in seen.actions)
        bonuses += _UNVISITED_BONUS / cell_costs / (1 + self._visits) ** 2
        priorities = bonuses / (costs - cell_costs + 5) / (1 + self._targeted) ** 2
        priorities[avatar.cell] = 0
        best = (priorities * self._noise.uniform(1, 2, priorities.shape)).argmax()
        goal: Cell = divmod(int(best), priorities.shape[1])
        self._route, self._route_age = _trace_back(costs, goal) if priorities[goal] > 0 else [], 0
        if len(self._route) <= _ROUTE_TICKS // 2:
            self._targeted[goal] += 1


def _by_cell(seen: Observation, *by_type: np.ndarray) -> list[Grid]:
    """For each `[types]` array, return `[rows, columns]` with the largest value in each cell."""
    objects, (height, width) = seen.objects, shape_of(seen)
    rows = (objects["y"] + objects["h"] // 2) // seen.block_size
    columns = (objects["x"] + objects["w"] // 2) // seen.block_size
    inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    cells, types = (rows * width + columns)[inside], objects["type"][inside]
    grids = [np.zeros(height * width) for _ in by_type]
    for grid, values in zip(grids, by_type, strict=True):
        np.maximum.at(grid, cells, values[types])
    return [grid.reshape(height, width) for grid in grids]


def _trace_back(costs: Grid, cell: Cell) -> list[Cell]:
    """Return the cells from a goal back to the start, which has cost 0 and is left out."""
    route, (height, width) = [], costs.shape
    while costs[cell]:
        route.append(cell)
        near = [(cell[0] + down, cell[1] + across) for down, across in _DIRECTIONS.values()]
        inside = (it for it in near if 0 <= it[0] < height and 0 <= it[1] < width)
        cell = min(inside, key=costs.item)
    return route


def _find_avatar(seen: Observation) -> _Avatar | None:
    """Return the avatar, if there is one. Off the board, it counts as in the nearest cell."""
    if not len(avatars := avatars_of(seen)):
        return None
    _, number, x, y, w, h, *_ = avatars[0].item()
    height, width = shape_of(seen)
    row = min(max((y + h // 2) // seen.block_size, 0), height - 1)
    column = min(max((x + w // 2) // seen.block_size, 0), width - 1)
    situation = " ".join([seen.type_names[number], *sorted(seen.resources)])
    return _Avatar(situation, (row, column), (x, y))
