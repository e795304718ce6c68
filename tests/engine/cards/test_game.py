"""The rules of the duel, and the seat that an agent plays from."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fml
from fml.cards.agent import predicting_sampler
from support.duels import arranged, midgame, summary


@pytest.mark.parametrize(
    ("hand", "board", "enemies", "move", "after"),
    [
        ("", "knife_imp", "grey_wolf", "attack with 1 at 1", (20, [], 30, [(3, 1)])),
        ("", "river_otter", "", "attack with 1 at hero", (22, [(2, 3)], 28, [])),
        ("flare", "", "", "play flare", (20, [], 27, [])),
        ("flare", "cinder_imp", "", "play flare", (20, [(2, 1)], 25, [])),
        ("flare", "goose", "cinder_imp", "play flare", (20, [(1, 1)], 27, [(2, 1)])),
        ("smelt", "", "goose great_elk", "play smelt at 2", (20, [], 30, [(1, 1), (4, 2)])),
        ("banish", "", "ogre goose", "play banish at 1", (20, [], 30, [(1, 1)])),
        ("flood", "goose", "goose ogre", "play flood", (20, [(1, 1)], 30, [(6, 1)])),
        ("mend", "", "", "play mend", (28, [], 30, [])),
        ("tinker", "goose", "", "play tinker at 1", (20, [(2, 2), (1, 1)], 30, [])),
        ("tinker", "", "", "play tinker", (20, [(1, 1)], 30, [])),
        ("stampede", "goose ogre", "", "play stampede", (20, [(5, 5), (10, 9)], 30, [])),
    ],
)
def test_a_move_does_what_the_rules_say(duel, hand, board, enemies, move, after):
    seat = arranged(duel, hand.split(), board.split(), enemies.split(), health=20)
    seat.step(move)
    assert summary(seat) == after


def test_legal_moves(duel):
    seat = arranged(duel, ["ogre", "ogre", "dart_imp"], ["goose"], ["goose", "militia"])
    assert seat.action_names == ("end", "play ogre", "play dart_imp", "attack with 1 at 2")
    for move in ("play ogre", "play dart_imp"):
        seat.step(move)
    assert seat.action_names == ("end", "attack with 1 at 2", "attack with 3 at 2")
    assert arranged(duel, ["goose", "banish"], ["scarecrow"] * 7).action_names == ("end",)
    with pytest.raises(fml.InputError, match="unknown action 'play ogre'"):
        seat.step("play ogre")


def test_drawing_stops_at_a_full_hand_and_hurts_at_an_empty_deck(duel):
    seat = arranged(duel, ["pilgrimage", *["goose"] * 9])
    mine = seat.position.side(0)
    mine.deck_count = 2
    seat.step("play pilgrimage")
    assert (mine.hand_count, mine.deck_count, mine.health) == (10, 0, 29)


@settings(max_examples=15)
@given(st.integers(0, 17), st.integers(0, 10**6))
def test_random_games_end_and_every_determinisation_is_a_legal_state(duel, level, seed):
    seat, moves_rng, rng = duel.reset(level, seed), random.Random(seed), np.random.default_rng(seed)
    position, other = seat.position, 1 - seat.player
    while not seat.observe().done:
        if moves_rng.random() < 0.15:
            sampled = predicting_sampler(position, seat.player, "best")(rng)
            assert sampled.facts(seat.player) == position.facts(seat.player)
            enemy, mine = sampled.side(other), (it.side(seat.player) for it in (sampled, position))
            held = [*enemy.hand[: enemy.hand_count], *enemy.deck[: enemy.deck_count]]
            copies = Counter([*held, *(card for turn in position.turns(other) for card in turn)])
            limits = duel.rules.card_set.limits[position.heroes[other]]
            assert all(count <= limits[card] for card, count in copies.items())
            assert len({tuple(sorted(it.deck[: it.deck_count])) for it in mine}) == 1
        seat.step(moves_rng.choice(seat.action_names))
    assert position.goal(0) + position.goal(1) == 100


def test_a_deal_does_not_depend_on_the_agents_seat(duel):
    (first, seat), (second, other_seat) = duel.rules.deal(4, 9), duel.rules.deal(13, 9)
    assert (duel.rules.pairing(4), seat, other_seat) == (("Aggro", "Control"), 0, 1)
    assert first.buffer.tobytes() == second.buffer.tobytes()


def test_an_exact_copy_has_the_same_opponent():
    seat = midgame(fml.load_game("duel", opponent="plainmcts,calls=20"), 3, 0, moves=3)
    twin = seat.copy()
    for it in (seat, twin):
        for _ in range(4):
            it.step("end")
    assert seat.position.history == twin.position.history


def test_a_seat_has_the_interface_of_other_states(duel):
    seat = duel.reset()
    assert seat.observe(hidden=True).actions == seat.observe().actions
    with pytest.raises(fml.InputError, match="no picture"):
        seat.to_rgb()
