"""Play one move of a duel."""

from fml_engine.cards.kernels import layout
from fml_engine.cards.kernels.layout import HERO, TARGETS, Card, Creature, Side, card_of, duel_of
from fml_engine.contract.compiled.jit import Bytes, entry, kernel
from fml_engine.contract.compiled.multiplayer import Keys


@entry()
def play(context: Bytes, state: Bytes, joint: Keys) -> None:
    duel = duel_of(state)
    own, enemy = duel.sides[duel.active], duel.sides[1 - duel.active]
    source, target = joint[duel.active] // TARGETS, joint[duel.active] % TARGETS
    if source == layout.END:
        duel.active = 1 - duel.active
        begin_turn(enemy)
    else:
        if source < layout.FIRST_CARD:
            _attack(context, own.board[source - layout.FIRST_ATTACKER], own, enemy, target)
        else:
            _play_card(context, source - layout.FIRST_CARD, own, enemy, target)
        _remove_dead(own)
        _remove_dead(enemy)
    duel.header.tick += 1
    duel.header.done = own.health <= 0 or enemy.health <= 0


@kernel
def begin_turn(side: Side) -> None:
    side.crystals = min(side.crystals + 1, layout.MAX_MANA)
    side.mana = side.crystals
    for place in range(side.board_count):
        side.board[place].ready = True
    draw(side)


@kernel
def draw(side: Side) -> None:
    """Draw a card. A full hand loses it. An empty deck hurts more each time, so every game ends."""
    if side.deck_count == 0:
        side.fatigue += 1
        side.health -= side.fatigue
        return
    side.deck_count -= 1
    if side.hand_count < layout.MAX_HAND:
        side.hand[side.hand_count] = side.deck[side.deck_count]
        side.hand_count += 1


@kernel
def _attack(context: Bytes, attacker: Creature, own: Side, enemy: Side, target: int) -> None:
    attacker.ready = False
    _hurt(enemy, target, attacker.attack)
    if target != HERO:
        attacker.health -= enemy.board[target].attack
    if card_of(context, attacker.card).drain:
        own.health = min(own.health + attacker.attack, layout.HEALTH)


@kernel
def _play_card(context: Bytes, number: int, own: Side, enemy: Side, target: int) -> None:
    card, kept, found = card_of(context, number), 0, False
    for place in range(own.hand_count):
        if not found and own.hand[place] == number:
            found = True
        else:
            own.hand[kept], kept = own.hand[place], kept + 1
    own.hand_count, own.mana = kept, own.mana - card.cost
    _take_effect(card, _amount(context, card, own), own, enemy, target)
    if card.health > 0:
        creature = own.board[own.board_count]
        creature.card, creature.attack, creature.health = number, card.attack, card.health
        creature.ready = card.charge
        own.board_count += 1


@kernel
def _amount(context: Bytes, card: Card, own: Side) -> int:
    if card.synergy != layout.NO_TRIBE:
        for place in range(own.board_count):
            if card_of(context, own.board[place].card).tribe == card.synergy:
                return card.amount + card.bonus
    return card.amount


@kernel
def _take_effect(card: Card, amount: int, own: Side, enemy: Side, target: int) -> None:
    if card.effect == layout.DAMAGE:
        _hurt(enemy, target, amount)
    elif card.effect == layout.DESTROY and target != layout.NO_TARGET:
        enemy.board[target].health = 0
    elif card.effect == layout.BOOST and target != layout.NO_TARGET:
        _boost(own.board[target], amount)
    elif card.effect == layout.SWEEP:
        for place in range(enemy.board_count):
            _hurt(enemy, place, amount)
    elif card.effect == layout.BURN:
        _hurt(enemy, HERO, amount)
    elif card.effect == layout.HEAL:
        own.health = min(own.health + amount, layout.HEALTH)
    elif card.effect == layout.DRAW:
        for _ in range(amount):
            draw(own)
    elif card.effect == layout.RALLY:
        for place in range(own.board_count):
            _boost(own.board[place], amount)


@kernel
def _hurt(side: Side, target: int, amount: int) -> None:
    if target == HERO:
        side.health -= amount
    else:
        side.board[target].health -= amount


@kernel
def _boost(creature: Creature, amount: int) -> None:
    creature.attack = min(creature.attack + amount, layout.MAX_STAT)
    creature.health = min(creature.health + amount, layout.MAX_STAT)


@kernel
def _remove_dead(side: Side) -> None:
    kept = 0
    for place in range(side.board_count):
        if side.board[place].health > 0:
            if kept != place:
                side.board[kept] = side.board[place]
            kept += 1
    side.board_count = kept
