"""Games that push against the engine's capacities."""

import pytest

import fml


def test_the_slots_of_chased_sprites_are_used_again(board):
    game = board(
        "Axxxxxxxxxx",
        "t > Flicker limit=0; c > PathAltChaser stype1=t; s > SpawnPoint stype=t",
        mapping="x > s c t",
        root="obs=wall",
    )
    used = game.play("N" * 50).state.header.used
    assert game.play("N" * 1500).state.header.used == used
    assert not game.seen.done


def test_shields_count_against_the_work_of_a_tick(board):
    rules = "b f > shieldFrom stype=f ftype=stepBack repeat=2000; b f > stepBack repeat=2000"
    game = board("A" + "x" * 200, "b > Passive; f > Passive", rules, mapping="x > b f")
    with pytest.raises(fml.InputError, match="sprites to look at"):
        game.play("N")


def test_a_pile_that_meets_nothing_is_little_work(board):
    """It is moved and put back. If each looked at all the others, that would pass the limit."""
    sprites = "m > Missile orientation=RIGHT speed=0.1; b > Missile speed=0.1; f > Passive"
    rules = "m b > killSprite; f b > undoAll; m b > killSprite"
    game = board("Ax.y", sprites, rules, mapping="x >" + " m" * 9_000 + "; y > b f")
    seen = game.play("NN").seen
    assert (len(seen.objects), seen.done) == (9_003, False)


def test_cloning_without_end_meets_the_cap(board):
    game = board("Ax", "b > Passive", "b b > cloneSprite", mapping="x > b b")
    seen = game.play("N" * 10).seen
    assert (len(seen.objects), seen.done, seen.outcome) == (10_001, True, None)
