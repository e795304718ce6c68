"""The codes of sprite categories and of actions, in worlds that have a board."""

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
    """Do sprites of this category stay in their cell?"""
    return category == STATIC or RESOURCE <= category <= PORTAL
