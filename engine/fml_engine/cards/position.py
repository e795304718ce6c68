"""The state of a duel, and what each player knows of it."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fml_engine.cards.card_set import CardSet, draw_cards
from fml_engine.cards.kernels import layout, playing, queries
from fml_engine.cards.kernels.layout import END, FIRST_CARD, HERO, NO_TARGET, TARGETS, Side
from fml_engine.contract.compiled.multiplayer import WAITING, JointInterface, copy_joint
from fml_engine.contract.multiplayer.position import Position
from fml_engine.contract.space import Sensor, Space

_FIRST_HANDS = 6, 8
_COUNTS = "health", "mana", "hand_count", "deck_count", "board_count"
_SPACE = Space((), tuple(Sensor(whose + name) for whose in ("", "enemy_") for name in _COUNTS))


class DuelPosition(Position):
    rules = JointInterface(
        playing.play, copy_joint, queries.position_hash, queries.moves, queries.goal
    )
    roles, hides, estimates = ("first", "second"), True, True
    unknown: int  # after `known_to`: the player whose cards are left out

    def __init__(
        self, card_set: CardSet, heroes: Sequence[str], piles: Sequence[NDArray[Any]]
    ) -> None:
        self.card_set, self.heroes, self.context = card_set, heroes, card_set.cards.view(np.uint8)
        self.buffer = np.zeros(layout.DUEL.itemsize, np.uint8)
        self.header.used, self.header.players = len(self.buffer), 2
        for player, pile in enumerate(piles):
            side = self.side(player)
            side.health, side.deck_count, side.deck[:] = layout.HEALTH, len(pile), pile
            for _ in range(_FIRST_HANDS[player]):
                playing.draw(side)
        playing.begin_turn(self.side(0))

    def side(self, player: int) -> Side:
        return layout.duel_of(self.buffer).sides[player]

    def turns(self, player: int) -> list[list[int]]:
        """Return the cards that a player has played, for each turn that it has begun to play."""
        turns, is_open = list[list[int]](), False
        for source in (it[player] // TARGETS for it in self.history if it[player] != WAITING):
            if not is_open:
                turns.append([])
            if source >= FIRST_CARD:
                turns[-1].append(source - FIRST_CARD)
            is_open = source != END
        return turns

    def known_to(self, player: int) -> Self:
        """Blank the opponent's hand and deck, and sort the player's deck to hide its order."""
        known = self.copy()
        own, enemy, known.unknown = known.side(player), known.side(1 - player), 1 - player
        own.deck[: own.deck_count] = sorted(own.deck[: own.deck_count])
        enemy.hand[:], enemy.deck[:] = [0] * layout.MAX_HAND, [0] * layout.DECK_SIZE
        return known

    def determinised(self, rng: np.random.Generator, tiers: Sequence[NDArray[Any]] = ()) -> Self:
        """Draw the opponent's hand and then its deck by weights, and shuffle both decks."""
        twin, limits = self.copy(), self.card_set.limits[self.heroes[self.unknown]]
        own, enemy = twin.side(1 - self.unknown), twin.side(self.unknown)
        played = np.fromiter(chain(*self.turns(self.unknown)), int)
        left, held = limits - np.bincount(played, minlength=len(limits)), int(enemy.hand_count)
        cards = draw_cards(left, tiers, held + enemy.deck_count, rng)
        enemy.hand[:held], enemy.deck[: enemy.deck_count] = cards[:held], cards[held:]
        for side in (own, enemy):
            rng.shuffle(side.deck[: side.deck_count])
        return twin

    def move_name(self, player: int, move: int) -> str:
        source, target = divmod(move, TARGETS)
        if source == END:
            return "end"
        aim = "" if target == NO_TARGET else " at hero" if target == HERO else f" at {target + 1}"
        if source < FIRST_CARD:
            return f"attack with {source}{aim}"
        return f"play {self.card_set.ids[source - FIRST_CARD]}{aim}"

    def shown_to(self, player: int) -> dict[str, Any]:
        sides = self.side(player), self.side(1 - player)
        values = [getattr(side, name) for side in sides for name in _COUNTS]
        return {"values": np.array(values, float), "space": _SPACE}

    def facts(self, player: int) -> list[str]:
        ids, lines = self.card_set.ids, []
        for whose, number in (("Enemy", 1 - player), ("You", player)):
            side = self.side(number)
            lines.append(
                f"{whose} ({self.heroes[number]}): {side.health} health, {side.mana} mana, "
                f"{side.hand_count} cards in hand, {side.deck_count} in the deck"
            )
            for place, it in enumerate(side.board[: side.board_count], 1):
                lines.append(f"  {place}. {ids[it.card]} {it.attack}/{it.health}")
        return [*lines, f"Hand: {', '.join(ids[card] for card in side.hand[: side.hand_count])}"]
