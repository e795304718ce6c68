"""The order of a tick, timers, terminations and the limits of play."""

import math

import pytest

import fml

THINGS = "x > Immovable; y > Immovable"
EAT = "x avatar > killSprite scoreChange=1"


def test_a_pair_runs_where_it_first_appears(board):
    rules = "avatar x > stepBack enabled=False; x avatar > killSprite; avatar x > stepBack"
    assert board("Ax", THINGS, rules).play("R").at("x") == [(10, 0)]


def test_repeat_runs_a_rule_again(board):
    assert (
        board("Ax", THINGS, "x avatar > undoAll notStype=avatar repeat=3 scoreChange=1")
        .play("R")
        .seen.score
        == 3
    )


def test_a_killed_second_sprite_still_acts(board):
    rules = "x avatar > killSprite; avatar x > stepBack"
    game = board("Ax", THINGS, rules).play("R")
    assert (game.at("x"), game.at("avatar")) == ([], [(0, 0)])


def test_a_dead_avatar_is_unseen_but_still_collides(board):
    game = board("Ax", THINGS, "avatar x > killSprite scoreChange=-1").play("RRR")
    assert (game.at("avatar"), game.seen.score, game.state.header.avatar_cell) == ([], -3, -1)


def test_a_removed_avatar_leaves_no_actions(board):
    game = board("Ax", THINGS, "x avatar > transformTo stype=y killSecond=True").play("RR")
    assert (game.at("avatar"), game.seen.actions, game.seen.done) == ([], (), False)


def test_sprites_that_never_move_collide_every_tick(board):
    game = board("AB", THINGS, "x y > stepBack scoreChange=1", mapping="B > x y")
    assert game.play("NNN").seen.score == 3


def test_sprites_collide_off_the_board(board):
    sprites = "m > Missile orientation=LEFT speed=2; n > Missile orientation=LEFT"
    game = board("n...mA", sprites, "n m > killSprite")
    assert game.counts("n", "NNNNN") == [1, 1, 1, 1, 0]


def test_a_wide_sprite_collides_far_from_its_corner(board):
    game = board("b..../...A.", "b > Passive wMult=4", "b avatar > killSprite")
    assert game.counts("b", "NU") == [1, 0]


def test_two_edge_rules_each_run_twice(board):
    rules = "avatar EOS > halfSpeed scoreChange=1; EOS avatar > halfSpeed scoreChange=10"
    assert board("A", "", rules).play("L").seen.score == 22


@pytest.mark.parametrize(
    ("options", "scores"),
    [
        ("timer=2", [1, 1, 1, 1, 1]),
        ("timer=2 repeating=True", [1, 1, 2, 2, 3]),
        ("timer=3 nextExecution=99", [0, 0, 0, 1, 1]),
    ],
)
def test_time_rules(board, options, scores):
    game = board("A", "", f"avatar TIME > stepBack scoreChange=1 {options}")
    assert [game.play("N").seen.score for _ in scores] == scores


def test_of_two_timers_the_later_line_fires_first(board):
    rules = "x TIME > transformTo stype=y; x TIME > killSprite"
    game = board("Ax", THINGS, rules).play("N")
    assert game.at("x") == game.at("y") == []


@pytest.mark.parametrize(
    ("endings", "ticks", "outcome"),
    [
        ("SpriteCounter stype=x win=True", 3, "win"),
        ("SpriteCounter stype=x limit=1", 2, "loss"),
        ("SpriteCounterMore stype=x limit=2 win=True", 1, "win"),
        ("MultiSpriteCounter stype1=x stype3=y limit=2 win=True", 2, "win"),
        ("MultiSpriteCounter stype1=x stype2=y limit=1 min=True win=True", 1, "win"),
        ("MultiSpriteCounterSubTypes stype1=x limit=1 subTypesNum=1 win=True", 2, "win"),
        (
            "MultiSpriteCounterSubTypes stype1=x limit=1 subTypesNum=2 win=True; Timeout limit=4",
            5,
            "loss",
        ),
        ("StopCounter stype1=x limit=2; SpriteCounter stype=x limit=9 win=True", 2, "win"),
        ("StopCounter stype1=x min=True; SpriteCounter stype=x limit=9 win=True", 3, "win"),
        ("Timeout limit=3 win=True", 4, "win"),
        ("Timeout win=False; Timeout win=True", 1, "loss"),
        ("Timeout limit=1 count_score=True", 2, "win"),
        ("Timeout limit=1 use_counter=True limits=4,0", 2, "win"),
        ("Timeout limit=1 use_counter=True limits=5,0 win=True", 2, "loss"),
        ("Timeout limit=1 use_counter=True compare=True win=True", 2, "loss"),
    ],
)
def test_terminations(board, endings, ticks, outcome):
    game = board("Axxxy", THINGS, f"{EAT} counter=2,0", endings, root="no_counters=1")
    seen = game.play("R" * 6).seen
    assert (seen.tick, seen.done, seen.outcome) == (ticks, True, outcome)
    assert (seen.truncated, seen.actions, game.state.header.action_count) == (False, (), 0)


def test_unequal_counters_win_a_comparison(board):
    ending = "Timeout use_counter=True compare=True"
    game = board("Ax", THINGS, f"{EAT} counterElse=1,0", ending, root="no_counters=2")
    assert game.play("R").seen.outcome == "win"


def test_no_score_loses_when_the_score_counts(board):
    assert board("A", "", "", "Timeout count_score=True win=True").play("N").seen.outcome == "loss"


def test_the_global_time_out_truncates(board):
    game = board("A").play("N" * 2000)
    assert not game.seen.done
    seen = game.play("NN").seen
    assert (seen.tick, seen.done, seen.truncated, seen.outcome) == (2001, True, True, "loss")


def test_the_header_describes_the_state(board):
    game = board("..../.Ax.", THINGS, EAT)
    header = game.state.header
    assert (header.tick, header.avatar_cell, header.last_action, header.evidence) == (
        0,
        5,
        0,
        math.inf,
    )
    game.play("R")
    assert (header.tick, header.score, header.avatar_cell, header.last_action) == (1, 1, 6, 4)
    game.play("D")
    assert header.avatar_cell == -1


def test_describe_lists_the_last_steps_visible_contacts(board):
    game = board(
        "AB.",
        f"{THINGS} hidden=True",
        "x avatar > killSprite; avatar y > halfSpeed",
        mapping="B > x y",
    )
    facts = game.play("R").facts
    assert facts.contacts[: facts.contact_count].tolist() == [(game.seen.type_names.index("x"), 1)]
    assert game.play("N").facts.contact_count == 0


def test_endless_spawning_ends_at_the_cap(board):
    game = board("Ax", THINGS, "x avatar > cloneSprite").play("R" + "N" * 20)
    assert (len(game.at("x")), game.seen.done, game.seen.outcome) == (10_000, True, None)


def test_too_many_timers(board):
    game = board("Ax", THINGS, "avatar x > addTimer timer=900 ftype=undoAll repeat=100")
    with pytest.raises(fml.InputError, match=r"game.txt:6: over 4,096 timers"):
        game.play("R" + "N" * 50)


def test_a_timer_that_feeds_itself(board):
    with pytest.raises(fml.InputError, match=r"game.txt:6: this TIME rule made a sprite"):
        board("Ax", THINGS, "x TIME > cloneSprite").play("N")


def test_runaway_speeds_stay_in_range(board):
    sprites = "m > Missile physicstype=CONT orientation=LEFT friction=-1e8"
    game = board("mA", sprites, "m avatar > killBoth").play("N" * 60)
    assert game.at("m") == [(-(2**29), 0)]
