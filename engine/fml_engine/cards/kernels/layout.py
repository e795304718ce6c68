"""The records of a duel, and how its moves are numbered."""

from typing import Annotated

from fml_engine.contract.compiled.jit import Bytes, dtype_of, flag, i16, kernel
from fml_engine.contract.compiled.multiplayer import JointHeader

DECK_SIZE, MAX_HAND, MAX_BOARD, MAX_MANA, HEALTH = 30, 10, 7, 10, 30
MAX_STAT = 999

EFFECTS = "", "damage", "destroy", "boost", "sweep", "burn", "heal", "draw", "rally"
NO_EFFECT, DAMAGE, DESTROY, BOOST, SWEEP, BURN, HEAL, DRAW, RALLY = range(len(EFFECTS))
KEYWORDS = "guard", "charge", "drain"
NO_TRIBE = 0

# A move is source * TARGETS + target. The sources are the end of the turn, the places on one's
# board, then the cards of the table. The targets are the places on a board, the hero, and none.
END, FIRST_ATTACKER, FIRST_CARD = 0, 1, 1 + MAX_BOARD
HERO, NO_TARGET, TARGETS = MAX_BOARD, MAX_BOARD + 1, MAX_BOARD + 2


class Card:
    cost: i16
    attack: i16
    health: i16  # 0 for a spell
    tribe: i16
    effect: i16
    amount: i16
    synergy: i16  # the tribe whose presence on one's board adds `bonus` to the amount
    bonus: i16
    guard: flag
    charge: flag
    drain: flag


class Creature:
    card: i16
    attack: i16
    health: i16
    ready: flag  # may attack in this turn


class Side:
    health: i16
    mana: i16
    crystals: i16  # the mana with which its turn began
    fatigue: i16  # draws from an empty deck so far
    hand_count: i16
    deck_count: i16
    board_count: i16
    hand: Annotated[list[int], "i2", MAX_HAND]  # [hand_count]: places in the card table
    deck: Annotated[list[int], "i2", DECK_SIZE]  # [deck_count], likewise; drawn from the end
    board: Annotated[list[Creature], Creature, MAX_BOARD]  # [board_count]


class Duel:
    header: Annotated[JointHeader, JointHeader]
    active: i16  # the player to move
    sides: Annotated[list[Side], Side, 2]  # [players]


CARD, DUEL = dtype_of(Card), dtype_of(Duel)
_CARD_BYTES = CARD.itemsize


@kernel
def duel_of(state: Bytes) -> Duel:
    duel: Duel = state.view(DUEL)[0]
    return duel


@kernel
def card_of(context: Bytes, number: int) -> Card:
    start = int(number) * _CARD_BYTES
    card: Card = context[start : start + _CARD_BYTES].view(CARD)[0]
    return card
