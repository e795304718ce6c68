"""The numbers of the categories and actions of worlds that have a board."""

from fml_engine.contract.compiled.jit import kernel

AVATAR, RESOURCE, PORTAL, NPC, STATIC, FROM_AVATAR, MOVABLE = range(7)
UP, LEFT, DOWN, RIGHT, USE = range(1, 6)


@kernel
def is_move(action: int) -> bool:
    return UP <= action <= RIGHT


@kernel
def reverse_of(move: int) -> int:
    return (move + 1) % 4 + 1


@kernel
def is_standing(category: int) -> bool:
    return category == STATIC or RESOURCE <= category <= PORTAL
