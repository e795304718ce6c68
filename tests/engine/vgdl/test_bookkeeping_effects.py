"""Effects on resources, health, the score, shields, timers and speeds."""

import pytest

import fml
from fml_engine.vgdl.problems import VGDLWarning

THINGS = "x > Immovable; y > Immovable; z > Immovable; r > Resource limit=3"
COLLECT = "r avatar > collectResource"


def test_collects_up_to_the_limit(board):
    game = board("Arrr", "r > Resource value=2 limit=3", f"{COLLECT} scoreChange=1").play("RRR")
    assert (game.seen.resources, game.seen.score, game.at("r")) == ({"r": 3}, 2, [(30, 0)])


def test_a_pack_counts_as_its_resource(board):
    sprites = f"{THINGS}; p > ResourcePack resource_name=r value=2"
    game = board("Ap", sprites, "p avatar > collectResource killResource=False").play("R")
    assert (game.seen.resources, game.at("p")) == ({"r": 2}, [(10, 0)])


def test_collects_only_with_the_tool(board):
    rules = f"{COLLECT}; g avatar > collectResourceIfHeld heldResource=r"
    game = board("Agrg", f"{THINGS}; g > Resource", rules).play("RRR")
    assert (game.seen.resources, game.at("g")) == ({"r": 1, "g": 1}, [(10, 0)])


def test_change_resource_gives_all_or_nothing(board):
    rule = "avatar x > changeResource resource=r value=2 killResource=True scoreChange=1"
    game = board("Axx", THINGS, rule).play("RR")
    assert (game.seen.resources, game.seen.score, game.at("x")) == ({"r": 2}, 1, [(20, 0)])


@pytest.mark.parametrize(
    ("rule", "health", "score"),
    [
        ("avatar x > subtractHealthPoints value=2", 1, 2),
        ("x avatar > subtractHealthPoints stype=avatar", 3, 2),
        ("avatar x > subtractHealthPoints limit=3 scoreChangeIfKilled=10", 3, 11),
        ("avatar x > addHealthPoints value=2", 7, 1),
        ("avatar x > addHealthPoints killSecond=True", 6, 1),
        ("avatar x > addHealthPointsToMax value=3", 9, 2),
    ],
)
def test_health_after_two_ticks_of_contact(board, rule, health, score):
    avatar = "avatar > MovingAvatar healthPoints=5 limitHealthPoints=9"
    seen = board("Ax", f"{THINGS}; {avatar}", f"{rule} scoreChange=1").play("RN").seen
    assert (seen.health, seen.score) == (health, score)


@pytest.mark.parametrize(
    ("rule", "score"),
    [
        ("avatar y > removeScore", 1),
        ("y avatar > removeScore", 6),
        ("y avatar > removeScore stype=avatar", 1),
    ],
)
def test_remove_score(board, rule, score):
    rules = f"x avatar > killSprite scoreChange=5; {rule} scoreChange=1"
    assert board("Axy", THINGS, rules).play("RR").seen.score == score


def test_a_shield_lasts_for_its_tick(board):
    rules = "avatar y > shieldFrom stype=x ftype=killSprite; avatar x > killSprite"
    game = board("ABx", THINGS, rules, mapping="B > x y")
    assert game.counts("avatar", "RNR") == [1, 1, 0]


def test_a_rule_runs_again_once_the_shield_is_gone(board):
    rules = "avatar f > shieldFrom stype=x ftype=killSprite; avatar x > killSprite"
    game = board("B", f"{THINGS}; f > Flicker", rules, mapping="B > x f avatar")
    assert game.counts("avatar", "NNNN") == [1, 1, 1, 0]


def test_add_timer_pays_when_set_and_when_it_fires(board):
    rules = "x avatar > killSprite; avatar x > addTimer timer=2 ftype=killAll stype=y scoreChange=1"
    game = board("Axy", THINGS, rules)
    assert [(game.play(a).seen.score, len(game.at("y"))) for a in "RNN"] == [(1, 1), (1, 1), (2, 0)]


@pytest.mark.parametrize(
    ("effect", "step"),
    [
        ("setSpeedForAll stype=m value=2", 20),
        ("increaseSpeedToAll stype=m value=0.5", 15),
        ("decreaseSpeedToAll stype=m value=0.25", 7),
        ("decreaseSpeedToAll stype=m value=3", 0),
        ("halfSpeed", 5),
    ],
)
def test_speeds(board, effect, step):
    game = board("mA", "m > Missile orientation=DOWN", f"m TIME > {effect}")
    assert game.track("m", "NN") == [(0, 0), (0, step)]


def test_a_sprite_at_rest_wakes_when_given_speed(board):
    rule = "avatar x > setSpeedForAll stype=m value=1"
    game = board("mAx", f"{THINGS}; m > Missile orientation=DOWN speed=0", rule)
    assert game.track("m", "NNNRN")[-2:] == [(0, 0), (0, 10)]


def test_water_physics_sets_gravity(board):
    sprites = "m > Missile physicstype=CONT orientation=DOWN speed=1.1 gravity=5"
    game = board("mA", sprites, "m TIME > waterPhysics")
    assert [y for _, y in game.track("m", "N" * 7)] == [0, 1, 2, 3, 4, 5, 7]


def test_an_effect_that_lacks_its_sprite_ends_the_game_in_time(board):
    with pytest.warns(VGDLWarning, match=r"game.txt:\d+: killBoth needs a sprite that a TIME rule"):
        game = board("A", "", "avatar TIME > killBoth timer=1 repeating=True")
    assert not game.play("N" * 25).seen.done
    assert (game.play("N").seen.done, game.seen.outcome, game.at("avatar")) == (
        True,
        None,
        [(0, 0)],
    )


def test_a_timer_that_finds_no_victim(board):
    game = board("Ax", THINGS, "avatar x > addTimer timer=1 ftype=subtractHealthPoints stype=y")
    with pytest.raises(fml.InputError, match=r"game.txt:8: this timer found no sprite"):
        game.play("RN")
