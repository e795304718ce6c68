"""Every class of sprite but the avatars. Seed 42 first draws DOWN, then UP, DOWN and UP."""

import pytest

import fml


@pytest.mark.parametrize(
    ("definition", "category"),
    [
        ("Immovable speed=1 orientation=RIGHT", "static"),
        ("Conveyor speed=1 orientation=RIGHT", "static"),
        ("Door", "portal"),
        ("Portal stype=wall", "portal"),
        ("Passive", "movable"),
        ("SpriteProducer", "movable"),
        ("Resource", "resource"),
        ("ResourcePack resource_name=wall", "resource"),
        ("Missile", "movable"),
        ("Missile orientation=RIGHT only_active=True is_npc=True", "npc"),
        ("RandomNPC stationary=True", "npc"),
    ],
)
def test_stays_put(board, definition, category):
    game = board("A.x..", f"x > {definition}").play("NNN")
    assert game.at("x") == [(20, 0)]
    assert game.seen.categories[game.seen.type_names.index("x")] == category


@pytest.mark.parametrize(
    ("definition", "xs"),
    [
        ("Missile", [10, 20, 30, 40]),
        ("ErraticMissile", [10, 20, 30, 40]),
        ("Missile speed=0.39", [10, 13, 16, 19]),
        ("Missile cooldown=2", [10, 20, 20, 30]),
        ("Passive speed=-1", [10, 20, 30, 40]),
        ("OrientedFlicker speed=1 limit=9", [10, 20, 30, 40]),
        ("Missile physicstype=CONT speed=8 friction=0.5", [10, 18, 22, 24]),
    ],
)
def test_flies_from_its_second_turn(board, definition, xs):
    game = board("Ax....", f"x > {definition} orientation=RIGHT")
    assert game.track("x", "NNNN") == [(x, 0) for x in xs]


def test_gravity_accelerates(board):
    game = board("Ax", "x > Missile physicstype=CONT orientation=DOWN gravity=2 max_speed=6")
    assert [y for _, y in game.track("x", "NNNNN")] == [0, 1, 4, 9, 15]


def test_size_follows_the_multipliers(board):
    assert board("Ax", "x > Immovable wMult=2.5 hMult=0.5").fields("x", "w", "h") == [(25, 5)]


@pytest.mark.parametrize(
    ("definition", "turns"),
    [("Flicker", 3), ("Flicker limit=3 age=1", 4), ("Immovable timeToLive=1", 2)],
)
def test_dies_in_its_last_turn(board, definition, turns):
    assert board("Ax", f"x > {definition}").counts("x", "N" * turns) == [1] * (turns - 1) + [0]


def test_spreader_spreads_once(board):
    game = board("A../.x./...", "y > Immovable; x > Spreader stype=y limit=9")
    assert game.counts("y", "NNN") == [0, 4, 4]
    assert game.at("y") == [(10, 0), (0, 10), (10, 20), (20, 10)]
    assert not board("Ax", "y > Immovable; x > Spreader stype=y spreadprob=0").play("NNN").at("y")


def test_random_missile_keeps_the_direction_it_draws(board):
    assert board("Ax", "x > RandomMissile", seed=42).track("x", "NNN") == [
        (10, y) for y in (0, 10, 20)
    ]


def test_spawn_point_stops_at_its_total(board):
    game = board("Ax", "y > Immovable; x > SpawnPoint stype=y cooldown=2 total=3")
    assert game.counts("y", "NNNNNNN") == [1, 1, 2, 2, 3, 3, 3]
    assert game.at("x") == []


def test_spawn_point_passes_on_an_orientation(board):
    game = board("Ax", "y > Missile orientation=UP; x > SpawnPoint stype=y spawnorientation=DLEFT")
    assert game.play("N").facing("y") == [(-1, 0)]


def test_bomber_drops_before_it_moves(board):
    game = board("Ax...", "y > Passive; x > Bomber stype=y speed=1").play("NNN")
    assert (game.at("x"), game.at("y")) == ([(30, 0)], [(10, 0), (10, 0), (20, 0)])
    assert game.facing("y")[0] == (1, 0)


def test_random_bomber_moves_before_it_drops(board):
    game = board("Ax", "y > Passive; x > RandomBomber stype=y", seed=42).play("N")
    assert game.at("x") == game.at("y") == [(10, 10)]


def test_bomber_random_missile_draws_what_to_drop(board):
    game = board("Ax", "y > Passive; z > Passive; x > BomberRandomMissile stypeMissile=y,z")
    game.play("N" * 40)
    assert 10 < len(game.at("y")) == 40 - len(game.at("z")) < 30


def test_multi_spawner_drops_them_all(board):
    game = board("Ax", "y > Passive; z > Passive; x > SpawnPointMultiSprite stypes=y,z total=4")
    assert game.counts("z", "NNN") == [1, 2, 2]
    assert game.facing("y") == [(1, 0)] * 2


def test_random_npc_holds_each_direction(board):
    game = board("Ax", "x > RandomNPC cons=1", seed=42)
    assert [y for _, y in game.track("x", "NNNNN")] == [0, 10, 20, 10, 0]


def test_random_inertial_gathers_speed(board):
    game = board("Ax", "x > RandomInertial cons=3", seed=42)
    assert [y for _, y in game.track("x", "NNNNNNN")] == [0, 0, 0, 0, 1, 3, 6]


@pytest.mark.parametrize(
    "definition",
    [
        "Chaser stype=y",
        "PathChaser stype=y",
        "AlternateChaser stype1=y fleeing=True",
        "RandomAltChaser stype1=y",
        "PathAltChaser stype1=y",
        "RandomPathAltChaser stype1=y",
    ],
)
def test_chases_the_nearest(board, definition):
    game = board("y...x..yA", f"y > Immovable; x > {definition}", root="obs=wall")
    assert game.track("x", "NN") == [(50, 0), (60, 0)]


@pytest.mark.parametrize("definition", ["Fleeing", "Chaser fleeing=True"])
def test_flees(board, definition):
    game = board("A./.x", f"x > {definition} stype=avatar")
    assert [x + y for x, y in game.track("x", "NNN")] == [30, 40, 50]


@pytest.mark.parametrize(
    "definition",
    [
        "Chaser stype=avatar maxDistance=20",
        "LOSChaser stype=avatar",
        "PathChaser stype=wall",
        "AlternateChaser stype1=wall",
        "PathAltChaser stype1=wall",
    ],
)
def test_moves_at_random_without_a_target(board, definition):
    game = board("A..x", f"x > {definition}", root="obs=wall", seed=42)
    assert game.track("x", "NN") == [(30, 10), (30, 0)]


@pytest.mark.parametrize("name", ["RandomAltChaser", "RandomPathAltChaser"])
def test_epsilon_makes_a_chaser_stray(board, name):
    game = board("A..x", f"x > {name} stype1=avatar epsilon=1", root="obs=wall", seed=42)
    assert game.track("x", "N") == [(30, 10)]


def test_sight_chaser_follows_what_lies_ahead(board):
    game = board("x/././././A", "x > LOSChaser stype=avatar", seed=42)
    assert game.track("x", "NNNN") == [(0, 10), (0, 20), (0, 30), (0, 40)]


def test_alternate_chaser_draws_among_its_types(board):
    sprites = "y > Immovable; z > Immovable; x > AlternateChaser stype1=y,z"
    ends = {board("y.x.zA", sprites, seed=seed).track("x", "N")[0] for seed in (0, 4096)}
    assert ends == {(10, 0), (30, 0)}


def test_path_chaser_goes_round_obstacles(board):
    game = board("xwA/.w./...", "x > PathChaser stype=avatar", root="obs=wall")
    path = [(0, 10), (0, 20), (10, 20), (20, 20), (20, 10), (20, 0), (20, 0)]
    assert game.track("x", "N" * 7) == path


def test_locking_chaser_goes_to_where_its_target_died(board):
    sprites = "z > Passive; s > SpawnPoint stype=z; y > Flicker limit=0; x > PathAltChaser stype1=y"
    game = board("x....yAs", sprites, root="obs=wall")
    assert game.track("x", "NNNNN") == [(x, 0) for x in (10, 20, 30, 40, 50)]
    assert game.at("y") == []


def test_random_target_needs_one(board):
    game = board("Ax", "x > PathAltChaser stype1=wall randomTarget=True", root="obs=wall")
    with pytest.raises(fml.InputError, match=r"game.txt:3: randomTarget found nothing"):
        game.play("N")
    assert (game.seen.done, game.seen.outcome) == (True, None)


def test_walker_walks_at_its_top_speed(board):
    game = board("Ax", "x > Walker physicstype=CONT orientation=LEFT max_speed=3")
    assert game.track("x", "NNN") == [(10, 0), (7, 0), (4, 0)]


@pytest.mark.parametrize(("probability", "highest"), [(0, 0), (1, -5)])
def test_walker_jumper_jumps_from_the_ground(board, probability, highest):
    jumper = (
        f"x > WalkerJumper physicstype=CONT gravity=1 orientation=DOWN probability={probability}"
    )
    game = board("xA/ww", jumper, "x wall > wallStop")
    assert min(y for _, y in game.track("x", "NNN")) == highest
