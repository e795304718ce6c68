"""Shortest paths around the scenery that blocks NPCs, by breadth-first search from the goal.

The distances to a goal depend on the level alone. They are worked out in the state's scratch space.
If those to all goals fit into the context, they are kept there for the state's copies.
"""

from fml.models.objects.compiled.board import cell_at, vector_of
from fml.models.objects.compiled.inlining import keep_apart
from fml.models.objects.compiled.layout import PATH_WORDS, Model, Sprite, World
from fml_engine.contract.compiled.jit import kernel

_FARTHEST = 2**16 - 1


@kernel
def _neighbour(model: Model, cell: int, direction: int) -> int:
    """Return the next cell in a direction, or -1 if that is a wall or off the board."""
    dx, dy = vector_of(direction)
    column, row = cell % model.columns + dx, cell // model.columns + dy
    if not (0 <= column < model.columns and 0 <= row < model.rows):
        return -1
    other = row * model.columns + column
    return -1 if model.scenery[other] & model.walls else other


@kernel
def _search(model: Model, world: World, goal: int) -> None:
    """Fill `world.path_distances` with 1 + the steps to a goal, and 0 where there is no path."""
    distances, queue = world.path_distances, world.path_queue
    for cell in range(model.columns * model.rows):
        distances[cell] = 0
    distances[goal], queue[0], head, end = 1, goal, 0, 1
    while head < end:
        cell, head = queue[head] + 0, head + 1
        for index in range(4):
            other = _neighbour(model, cell, 1 << index)
            if other >= 0 and distances[other] == 0:
                distances[other] = min(distances[cell] + 1, _FARTHEST)
                queue[end], end = other, end + 1


@kernel
def first_steps(model: Model, world: World, start: Sprite, goal: Sprite) -> int:
    """Return the absolute directions in which the shortest paths between two sprites begin."""
    keep_apart()
    here, there = cell_at(model, start.x + 0, start.y + 0), cell_at(model, goal.x + 0, goal.y + 0)
    if here < 0 or there < 0 or model.scenery[there] & model.walls:
        return 0
    cells = model.columns * model.rows
    is_kept, distances = cells * cells <= PATH_WORDS, world.path_distances[:cells]
    if not (is_kept and model.path_goals[there]):
        _search(model, world, there)
        for cell in range(cells if is_kept else 0):
            model.distances[there * cells + cell] = distances[cell]
    if is_kept:
        model.path_goals[there], distances = (
            1,
            model.distances[there * cells : (there + 1) * cells],
        )
    directions, distance = 0, distances[here]
    for index in range(4):
        other = _neighbour(model, here, 1 << index)
        if other >= 0 and 0 < distances[other] < distance:
            directions |= 1 << index
    return directions
