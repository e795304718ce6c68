"""Effects that kill, transform, move and spawn."""

import math

import pytest

THINGS = "x > Immovable; y > Immovable; z > Immovable; r > Resource limit=3"
COLLECT = "r avatar > collectResource"


@pytest.mark.parametrize(
    ("rule", "survivors", "score"),
    [
        ("x avatar > killSprite", "avatar", 1),
        ("avatar x > killSprite", "x", 1),
        ("x avatar > killSprite applyScore=False", "avatar", 0),
        ("x avatar > killSprite enabled=False", "avatar x", 0),
        ("x avatar > killBoth", "", 1),
        ("x avatar > killIfOtherHasMore resource=r limit=2", "avatar", 1),
        ("x avatar > killIfOtherHasMore resource=r limit=3", "avatar x", 0),
        ("avatar x > killIfHasMore resource=r limit=2", "x", 1),
        ("avatar x > killIfHasMore resource=r limit=3", "avatar x", 0),
        ("avatar x > killIfHasLess resource=r limit=2", "x", 1),
        ("avatar x > killIfHasLess resource=r limit=1", "avatar x", 0),
        ("x avatar > killIfFromAbove", "avatar x", 0),
        ("x avatar > killIfFrontal", "avatar", 1),
        ("avatar x > killIfFrontal", "avatar x", 0),
        ("avatar x > killIfNotFrontal", "x", 1),
        ("avatar x > killIfAlive", "x", 1),
        ("x avatar > killSprite; avatar x > killIfAlive", "avatar", 1),
        ("avatar x > killIfSlow limspeed=1.5", "x", 1),
        ("avatar x > killIfSlow", "avatar x", 1),
        ("x avatar > killIfFast limspeed=0.5", "avatar", 1),
        ("x avatar > killIfFast", "avatar x", 1),
        ("avatar x > killIfNotUpright", "x", 1),
        ("avatar x > killIfScoreNegative", "avatar x", 1),
        ("x avatar > killSprite scoreChange=-1; avatar x > killIfScoreNegative", "", 0),
        ("x avatar > killIfScoreNegative scoreChange=-2; avatar x > stepBack", "avatar x", -1),
    ],
)
def test_killing_when_the_avatar_walks_in_with_two_resources(board, rule, survivors, score):
    game = board("Arrx", THINGS, f"{COLLECT}; {rule} scoreChange=1").play("RRR")
    assert [name for name in ("avatar", "x") if game.at(name)] == survivors.split()
    assert game.seen.score == score


def test_kill_can_charge_resources(board):
    rules = f"{COLLECT}; x avatar > killIfOtherHasMore resource=r limit=2 subtract=True"
    assert board("Arrrx", THINGS, rules).play("RRRR").seen.resources == {"r": 1}


def test_kill_from_above(board):
    assert board("A/x", THINGS, "x avatar > killIfFromAbove").play("D").at("x") == []


@pytest.mark.parametrize(("effect", "left"), [("killIfFrontal", 0), ("killIfNotFrontal", 1)])
def test_head_on(board, effect, left):
    game = board("A.m", "m > Missile orientation=LEFT", f"m avatar > {effect}").play("NR")
    assert len(game.at("m")) == left


def test_an_upright_sprite_survives(board):
    game = board("Am", "m > Passive rotation=-1.5", "m avatar > killIfNotUpright").play("R")
    assert game.at("m") == [(10, 0)]


def test_kill_all_spares_subtypes(board):
    sprites = "x > Immovable; p > Immovable;   c >"
    game = board("Axppc", sprites, "avatar x > killAll stype=p").play("R")
    assert (game.at("p"), game.at("c")) == ([], [(40, 0)])


def test_a_new_avatar_takes_over_resources_health_and_control(board):
    sprites = f"{THINGS}; h > VerticalAvatar healthPoints=9; avatar > MovingAvatar healthPoints=4"
    game = board("Arx", sprites, f"{COLLECT}; avatar x > transformTo stype=h killSecond=True")
    seen = game.play("RRD").seen
    assert (game.at("avatar"), game.at("x"), game.at("h")) == ([], [], [(20, 10)])
    assert (seen.health, seen.resources, seen.actions) == (4, {"r": 1}, ("UP", "DOWN"))


def test_a_transformed_sprite_steps_back_to_where_the_old_one_was(board):
    rules = "avatar x > transformTo stype=h; h x > stepBack"
    assert board("Ax", f"{THINGS}; h > MovingAvatar", rules).play("R").at("h") == [(0, 0)]


@pytest.mark.parametrize(
    ("new", "option", "facing"),
    [
        ("", "", (0, 1)),
        ("orientation=UP", "", (0, -1)),
        ("orientation=UP", "forceOrientation=True", (0, 1)),
    ],
)
def test_transforming_hands_over_the_orientation(board, new, option, facing):
    sprites = f"m > Conveyor orientation=DOWN; n > Conveyor {new}"
    game = board("Am", sprites, f"m avatar > transformTo stype=n {option}").play("R")
    assert game.facing("n") == [facing]


def test_transform_to_all_overrides_a_singleton(board):
    sprites = f"{THINGS}; s > Immovable singleton=True"
    game = board("Axyy", sprites, "x avatar > transformToAll stype=y stypeTo=s").play("R")
    assert (game.at("y"), game.at("s")) == ([], [(20, 0), (30, 0)])


@pytest.mark.parametrize(
    ("options", "result", "score"),
    [("geq=2 leq=2", "y", 1), ("geq=3", "x", 0), ("leq=1 estype=z", "z", 0)],
)
def test_transform_if_count(board, options, result, score):
    rule = f"x avatar > transformIfCount stype=y stypeCount=r scoreChange=1 {options}"
    game = board("Axrr", THINGS, rule).play("R")
    assert ([name for name in "xyz" if game.at(name)], game.seen.score) == ([result], score)


def test_transform_to_random_child(board):
    sprites = f"{THINGS}; kin > Immovable;   b >;   c >"
    game = board("A" + "x" * 20, sprites, "x avatar > transformToRandomChild stype=kin")
    game.play("R" * 20)
    assert 3 < len(game.at("b")) == 20 - len(game.at("c")) < 17


def test_transform_to_singleton_moves_the_one(board):
    rule = "x avatar > transformToSingleton stype=y stype_other=z takeOrientation=True"
    game = board("Axy", f"{THINGS}; avatar > OrientedAvatar", rule).play("R")
    assert (game.at("x"), game.at("y"), game.at("z")) == ([], [(10, 0)], [(20, 0)])
    assert game.facing("y") == [(-1, 0)]


@pytest.mark.parametrize(
    ("effect", "position", "facing"),
    [
        ("stepBack", (7, 0), (1, 0)),
        ("stepBack pixelPerfect=True", (10, 0), (1, 0)),
        ("undoAll", (7, 0), (1, 0)),
        ("undoAll notStype=m", (14, 0), (1, 0)),
        ("reverseDirection", (14, 0), (-1, 0)),
        ("flipDirection", (14, 0), (0, 1)),
        ("turnAround", (7, 14), (-1, 0)),
        ("wallStop", (10, 0), (0, 0)),
        ("attractGaze", (14, 0), (0, -1)),
        ("attractGaze prob=0", (14, 0), (1, 0)),
        ("attractGaze align=True", (20, 0), (0, -1)),
        ("align", (20, 0), (0, -1)),
        ("align orient=False", (20, 0), (1, 0)),
        ("wrapAround offset=0.5", (5, 0), (1, 0)),
        ("wallBounce", (7, 0), (-1, 0)),
        ("wallBounce inBatch=False", (7, 0), (-1, 0)),
        ("wallReverse", (7, 0), (-1, 0)),
    ],
)
def test_a_missile_runs_into_something(board, effect, position, facing):
    sprites = "c > Conveyor orientation=UP; m > Missile orientation=RIGHT speed=0.7"
    game = board("m.cA", sprites, f"m c > {effect}", seed=42).play("NNN")
    assert (game.at("m"), game.facing("m")) == ([position], [facing])


def test_wraps_around_the_edge(board):
    game = board("mA.", "m > Missile orientation=LEFT", "m EOS > wrapAround")
    assert game.track("m", "NNN") == [(0, 0), (20, 0), (10, 0)]


def test_pushes_a_box_up_to_a_wall(board):
    game = board("Ab.w", "b > Passive", "b avatar > bounceForward; b wall > undoAll").play("RR")
    assert (game.at("avatar"), game.at("b")) == ([(10, 0)], [(20, 0)])


@pytest.mark.parametrize(("level", "arrival"), [("Ap.y", [(30, 0)]), ("Ap..", [])])
def test_teleports_or_dies(board, level, arrival):
    game = board(level, f"{THINGS}; p > Portal stype=y", "avatar p > teleportToExit").play("R")
    assert game.at("avatar") == arrival


def test_is_pulled_once_a_tick(board):
    sprites = "m > Missile orientation=RIGHT speed=0.3"
    game = board("B..", sprites, "avatar m > pullWithIt", mapping="B > avatar m m")
    assert game.track("avatar", "NNN") == [(0, 0), (3, 0), (6, 0)]


def test_bounces_off_a_paddle_by_where_it_lands(board):
    sprites = "p > Immovable wMult=4; m > Missile orientation=DOWN speed=0.5"
    game = board("..m./p.../A...", sprites, "m p > bounceDirection").play("NN")
    angle = math.radians(15)
    assert game.facing("m")[0] == pytest.approx((math.sin(angle), -math.cos(angle)))


def test_a_bounce_off_two_sprites_scores_twice(board):
    sprites = "m > Missile orientation=DOWN speed=0.5 wMult=1.5"
    game = board("m.A/ww.", sprites, "m wall > wallBounce scoreChange=1").play("NN")
    assert (game.at("m"), game.facing("m"), game.seen.score) == ([(0, 0)], [(0, -1)], 2)


@pytest.mark.parametrize(
    ("effect", "born", "score"),
    [
        ("spawn", [(20, 0)], 1),
        ("spawn prob=0", [], 1),
        ("spawnAbove", [(20, -10)], 1),
        ("spawnBelow", [(20, 10)], 1),
        ("spawnLeft", [(10, 0)], 1),
        ("spawnRight", [(30, 0)], 1),
        ("spawnBelow stepBack=True", [(10, 10)], 1),
        ("spawnBehind", [(10, 0)], 1),
        ("spawnIfHasLess resource=r", [(20, 0)], 1),
        ("spawnIfHasLess resource=r limit=-1", [], 0),
        ("spawnIfHasMore resource=r limit=1", [], 0),
        ("spawnIfCounterSubTypes estype=z stypeCount=x limit=1 subTypesNum=0", [(20, 0)], 1),
        ("spawnIfCounterSubTypes estype=y stypeCount=x limit=2", [(20, 0)], 0),
    ],
)
def test_spawning(board, effect, born, score):
    game = board("A.x", THINGS, f"x avatar > {effect} stype=y scoreChange=1").play("RR")
    assert (game.at("y"), game.seen.score) == (born, score)


def test_spawning_spends(board):
    rules = f"{COLLECT}; avatar x > spawnIfHasMore stype=y resource=r limit=2 spend=2"
    game = board("Arrrx", THINGS, rules).play("RRRRN")
    assert (game.at("y"), game.seen.resources) == ([(40, 0)], {"r": 1})


def test_clones_wait_for_the_next_pass(board):
    assert board("Ax", THINGS, "x avatar > cloneSprite").counts("x", "RNN") == [2, 4, 8]


@pytest.mark.parametrize("spawner", ["SpawnPoint stype=x", "BomberRandomMissile stypeMissile=x"])
def test_update_spawn_type(board, spawner):
    rule = "avatar x > updateSpawnType spawnPoint=s stype=y"
    game = board("Ax.s", f"{THINGS}; s > {spawner}", rule).play("RNN")
    assert (len(game.at("x")), len(game.at("y"))) == (2, 2)
