"""The legal moves of a duel, its hash, and its heuristic evaluation."""

import math

from fml_engine.cards.kernels import layout
from fml_engine.cards.kernels.layout import HERO, NO_TARGET, TARGETS, Card, Side, card_of, duel_of
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import Bytes, entry, kernel
from fml_engine.contract.compiled.multiplayer import BEST_GOAL, Keys

_HEALTH_WEIGHT, _CARD_WEIGHT, _LEAD_SCALE = 4.5, 2.5, 12.0


@entry()
def moves(context: Bytes, state: Bytes, player: int, out: Keys) -> int:
    duel = duel_of(state)
    if player != duel.active:
        return 0
    own, enemy = duel.sides[player], duel.sides[1 - player]
    out[0], count = layout.END * TARGETS + NO_TARGET, 1
    for place in range(own.hand_count):
        card, is_first = card_of(context, own.hand[place]), True
        if card.cost <= own.mana and (card.health == 0 or own.board_count < layout.MAX_BOARD):
            for earlier in range(place):
                is_first &= own.hand[earlier] != own.hand[place]
            if is_first:
                base = (layout.FIRST_CARD + int(own.hand[place])) * TARGETS
                count = _add_plays(card, base, own, enemy, out, count)
    guarded = False
    for place in range(enemy.board_count):
        guarded |= card_of(context, enemy.board[place].card).guard
    for place in range(own.board_count):
        if own.board[place].ready and own.board[place].attack > 0:
            base = (layout.FIRST_ATTACKER + place) * TARGETS
            for target in range(enemy.board_count):
                if not guarded or card_of(context, enemy.board[target].card).guard:
                    out[count], count = base + target, count + 1
            if not guarded:
                out[count], count = base + HERO, count + 1
    return count


@kernel
def _add_plays(card: Card, base: int, own: Side, enemy: Side, out: Keys, count: int) -> int:
    """Append a move for each target of a card, and return the new count.

    A spell that lacks a target cannot be played. A creature can, without its effect.
    """
    boosts = card.effect == layout.BOOST
    aims = card.effect == layout.DAMAGE or card.effect == layout.DESTROY or boosts
    targets = 0 if not aims else own.board_count if boosts else enemy.board_count
    for target in range(targets):
        out[count], count = base + target, count + 1
    if card.effect == layout.DAMAGE:
        out[count], count = base + HERO, count + 1
    elif not aims or (targets == 0 and card.health > 0):
        out[count], count = base + NO_TARGET, count + 1
    return count


@entry()
def position_hash(context: Bytes, state: Bytes) -> int:
    duel = duel_of(state)
    digest = mix(1, duel.active)
    for player in range(2):
        side, hand = duel.sides[player], 0
        for place in range(side.hand_count):
            hand += mix(1, side.hand[place] + 2) >> 8  # in any order
        for value in (side.health, side.mana, side.crystals, side.fatigue, side.deck_count):
            digest = mix(digest, value)
        digest = mix(digest, hand)
        for place in range(side.board_count):
            it = side.board[place]
            digest = mix(mix(mix(mix(digest, it.card), it.attack), it.health), it.ready)
    return digest


@entry()
def goal(context: Bytes, state: Bytes, player: int) -> float:
    """Return 100, 50 or 0 at the end, and before it `100 * sigmoid(lead / 12)`.

    The lead is the difference in `_strength`, which reads only what both players see.
    """
    duel = duel_of(state)
    own, enemy = duel.sides[player], duel.sides[1 - player]
    if duel.header.done:
        return BEST_GOAL if own.health > 0 else BEST_GOAL / 2 if enemy.health <= 0 else 0.0
    return BEST_GOAL / (1 + math.exp(min((_strength(enemy) - _strength(own)) / _LEAD_SCALE, 50.0)))


@kernel
def _strength(side: Side) -> float:
    """`4.5 sqrt(health) + 2.5 cards in hand`, plus `2 + attack / 2 + health` for each creature."""
    strength = _HEALTH_WEIGHT * math.sqrt(float(side.health)) + _CARD_WEIGHT * int(side.hand_count)
    for place in range(side.board_count):
        strength += 2 + side.board[place].attack / 2 + int(side.board[place].health)
    return strength
