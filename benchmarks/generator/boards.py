"""Draw a level of a composed game: a row of rooms, with barriers between them."""

from collections.abc import Callable

from generator.draft import BODY, WALL, Barrier, Draft, Placement

Cell = tuple[int, int]


class Board:
    """`cells` holds the types in each cell. The rooms follow each other along x."""

    def __init__(self, draft: Draft, larger: bool) -> None:
        self.draft, self.rng = draft, draft.rng
        least = (10, 5, 4)[len(draft.barriers)] + larger
        widths = [self.rng.randint(least, least + 1) + larger for _ in range(draft.room + 1)]
        self.width = sum(widths) + len(widths) + 1
        self.height = self.rng.randint(10, 11) if larger else self.rng.randint(8, 9)
        self.cells: dict[Cell, list[str]] = {
            (x, y): [] for y in range(self.height) for x in range(self.width)
        }
        self.start: Cell | None = None
        self.rooms: list[list[Cell]] = []
        for x, y in self.cells:
            if draft.bordered and (x in (0, self.width - 1) or y in (0, self.height - 1)):
                self.cells[x, y].append(draft.ground if y == self.height - 1 else WALL)
        left = 1
        for room, width in enumerate(widths):
            rows = range(1, self.height - 1)
            self.rooms.append([(x, y) for y in rows for x in range(left, left + width)])
            left += width + 1
            if room < draft.room:
                self._add_barrier(left - 1, draft.barriers[room])
            if draft.terrain == "pillars":
                self._add_pillars(self.rooms[-1])
        if draft.terrain == "ledges":
            self._add_ledges()
        for placement in draft.placements:
            self._place(placement)

    def rows(self) -> list[list[tuple[str, ...]]]:
        columns = list(range(self.width))
        if self.draft.mirrored and self.rng.random() < 0.5:
            columns.reverse()
        rows = [[tuple(self.cells[x, y]) for x in columns] for y in range(self.height)]
        return [list(row) for row in zip(*rows, strict=True)] if self.draft.stacked else rows

    def is_wall(self, cell: Cell) -> bool:
        return WALL in self.cells.get(cell, ())

    def distance(self, cell: Cell) -> int:
        """Return how far a cell is from the avatar."""
        assert self.start is not None
        return abs(cell[0] - self.start[0]) + abs(cell[1] - self.start[1])

    def _add_barrier(self, x: int, barrier: Barrier) -> None:
        doorway, phase = self.rng.randint(2, self.height - 3), self.rng.randrange(4)
        for y in range(1, self.height - 1):
            if barrier.door:
                self.cells[x, y].append(barrier.door if y == doorway else WALL)
            if barrier.band:
                self.cells[x, y].append(barrier.band)
            if barrier.movers and (y + phase) % 4 < 2:
                self.cells[x, y].append(barrier.movers)

    def _add_pillars(self, room: list[Cell]) -> None:
        """Add walls that leave the room connected, and its first and last column free."""
        free = set(room)
        middle = [cell for cell in room if room[0][0] < cell[0] < room[-1][0]]
        for cell in self.rng.sample(middle, int(len(middle) * self.rng.uniform(0.05, 0.25))):
            if _connected(free - {cell}):
                free.remove(cell)
                self.cells[cell].append(WALL)

    def _add_ledges(self) -> None:
        for left in range(3, self.width - 3, 4):
            y = self.height - self.rng.choice((2, 3, 3, 4))
            for x in range(left, left + self.rng.randint(1, 3)):
                self.cells[x, y].append(WALL)

    def _place(self, placement: Placement) -> None:
        rooms = self.rooms if placement.room is None else [self.rooms[placement.room]]
        free = [cell for room in rooms for cell in room if not self.cells[cell]]
        self.rng.shuffle(free)
        free.sort(key=lambda cell: REGIONS[placement.where](self, *cell), reverse=True)
        if placement.where == "patch" and free:
            x, y = free[0]
            free.sort(key=lambda cell: abs(cell[0] - x) + abs(cell[1] - y))
        for cell in free[: self.rng.randint(placement.least, placement.most)]:
            self.cells[cell].append(placement.type)
            if placement.type == BODY:
                self.start = cell


REGIONS: dict[str, Callable[[Board, int, int], float]] = {
    "any": lambda board, x, y: 0,
    "away": lambda board, x, y: min(board.distance((x, y)), 4),
    "patch": lambda board, x, y: min(board.distance((x, y)), 4),
    "far": lambda board, x, y: min(board.distance((x, y)), board.width - 3),
    "inner": lambda board, x, y: -sum(bool(board.cells[it]) for it in _neighbours((x, y))),
    "top": lambda board, x, y: -y,
    "upper": lambda board, x, y: y <= 3,
    "bottom": lambda board, x, y: y,
    "left": lambda board, x, y: (x == 1) + (2 < y < board.height - 3),
    "right": lambda board, x, y: x >= board.width - 4,
    "level": lambda board, x, y: x * (board.start is not None and y == board.start[1]),
    "corner": lambda board, x, y: y - x,
    "middle": lambda board, x, y: y - abs(x - board.width // 2),
    "overhead": lambda board, x, y: -y - abs(x - board.width // 2),
    "ground": lambda board, x, y: board.is_wall((x, y + 1)) and x > 3,
}
"""How well a cell suits each sort of placement. The best free cells are taken."""


def _neighbours(cell: Cell) -> list[Cell]:
    x, y = cell
    return [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]


def _connected(cells: set[Cell]) -> bool:
    reached = [min(cells)]
    left = cells - set(reached)
    for cell in reached:
        found = left.intersection(_neighbours(cell))
        left -= found
        reached += found
    return not left
