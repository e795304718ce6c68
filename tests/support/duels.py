"""Positions of the bundled duel."""

import random


def arranged(duel, hand=(), board=(), enemies=(), health=30):
    """The first player's turn with ten mana; its creatures are ready."""
    seat = duel.reset(0, 0)
    card_set, mine, enemy = duel.rules.card_set, seat.position.side(0), seat.position.side(1)
    mine.mana, mine.hand_count, mine.health = 10, len(hand), health
    mine.hand[: len(hand)] = [card_set.ids.index(card) for card in hand]
    for side, cards in ((mine, board), (enemy, enemies)):
        side.board_count = len(cards)
        for place, number in enumerate(map(card_set.ids.index, cards)):
            side.board[place] = number, *card_set.cards[number][["attack", "health"]].item(), True
    return seat


def summary(seat):
    sides = map(seat.position.side, (0, 1))
    boards = [
        (it.health, it.board[: it.board_count][["attack", "health"]].tolist()) for it in sides
    ]
    return (*boards[0], *boards[1])


def midgame(duel, level, seed, moves=25):
    seat, moves_rng = duel.reset(level, seed), random.Random(seed)
    while moves > 0 or len(seat.action_names) == 1:
        seat.step(moves_rng.choice(seat.action_names or ["NIL"]))
        moves -= 1
    return seat
