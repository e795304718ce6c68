"""Every class of avatar."""

import math

import pytest

SHOT = "s > Missile speed=0; "


@pytest.mark.parametrize(
    ("definition", "actions"),
    [
        ("MovingAvatar", "LEFT RIGHT DOWN UP"),
        ("HorizontalAvatar", "LEFT RIGHT"),
        ("VerticalAvatar", "UP DOWN"),
        ("NullAvatar", ""),
        ("FlakAvatar stype=s", "USE LEFT RIGHT"),
        ("ShootAvatar stype=s", "USE LEFT RIGHT DOWN UP"),
        ("ShootOnlyAvatar stype=s", "LEFT UP RIGHT DOWN USE"),
        ("AimedAvatar stype=s", "USE DOWN UP"),
        ("BirdAvatar", "USE"),
        ("PlatformerAvatar", "LEFT RIGHT USE"),
        ("WizardAvatar stype=s", "LEFT RIGHT USE UP"),
    ],
)
def test_actions(board, definition, actions):
    game = board("A", f"{SHOT}avatar > {definition}")
    header = game.state.header
    listed = [game.state.action_names[a] for a in header.actions[: header.action_count]]
    assert list(game.seen.actions) == listed == actions.split()


@pytest.mark.parametrize(
    ("definition", "path"),
    [
        ("MovingAvatar", [(10, 0), (10, 10), (10, 20), (10, 20)]),
        ("MovingAvatar speed=0.5 cooldown=2", [(0, 0), (0, 5), (0, 5), (0, 5)]),
        ("HorizontalAvatar", [(10, 0)] * 4),
        ("VerticalAvatar", [(0, 0), (0, 10), (0, 20), (0, 20)]),
        ("NullAvatar", [(0, 0)] * 4),
        ("OrientedAvatar", [(10, 0), (10, 0), (10, 10), (10, 10)]),
        ("OrientedAvatar rotateInPlace=False", [(10, 0), (10, 10), (10, 20), (10, 20)]),
        ("MissileAvatar", [(0, 0), (10, 0), (20, 0), (30, 0)]),
        ("OngoingAvatar", [(0, 0), (0, 10), (0, 20), (0, 30)]),
        ("ShootOnlyAvatar stype=wall", [(0, 0)] * 4),
    ],
)
def test_right_down_down_nil(board, definition, path):
    assert board("A", f"avatar > {definition}").track("avatar", "RDDN") == path


def test_an_action_that_it_lacks_is_recorded_as_nil(board):
    game = board("A", "avatar > HorizontalAvatar")
    assert [game.play(letter).seen.last_action for letter in "LUR"] == ["LEFT", "NIL", "RIGHT"]


def test_shoots_ahead(board):
    game = board("A", f"{SHOT}avatar > ShootAvatar stype=s").play("SDS")
    assert game.fields("s", "x", "y", "ox", "oy") == [(10, 0, 1, 0), (0, 10, 0, 1)]
    assert game.seen.categories[game.seen.type_names.index("s")] == "from_avatar"


def test_falls_back_on_the_next_weapon(board):
    sprites = f"{SHOT}t > Passive; r > Resource; avatar > ShootAvatar stype=s,t ammo=r"
    game = board("Ar", sprites, "r avatar > collectResource").play("RSSS")
    assert (len(game.at("s")), len(game.at("t")), game.seen.resources) == (1, 2, {})


def test_a_refused_shot_costs_no_ammunition(board):
    sprites = (
        "s > Passive singleton=True; r > Resource value=2; avatar > ShootAvatar stype=s ammo=r"
    )
    game = board("Ar", sprites, "r avatar > collectResource").play("RSS")
    assert (len(game.at("s")), game.seen.resources) == (1, {"r": 1})


def test_flak_shoots_from_its_own_cell_down_to_its_reserve(board):
    avatar = "avatar > FlakAvatar stype=s ammo=r minAmmo=1 ammoCost=2"
    game = board(
        "Ar", f"{SHOT}r > Resource value=5 limit=5; {avatar}", "r avatar > collectResource"
    )
    game.play("SRSSS")
    assert (game.at("s"), game.seen.resources) == ([(10, 0)] * 2, {"r": 1})


def test_shoot_only_avatar_has_a_weapon_for_each_action(board):
    game = board("A", f"{SHOT}t > Passive; avatar > ShootOnlyAvatar stype=s,t").play("LUURDS")
    assert (game.at("s"), game.at("t")) == ([(10, 0)], [(10, 0)] * 2)


def test_ongoing_shooter_fires_after_moving(board):
    game = board("A", f"{SHOT}avatar > OngoingShootAvatar stype=s").play("DS")
    assert (game.at("avatar"), game.at("s")) == ([(0, 10)], [(0, 20)])


@pytest.mark.parametrize(("parameter", "trail"), [("spawnBehind=s", "s"), ("", "wall")])
def test_turning_avatar_cannot_reverse_and_leaves_a_trail(board, parameter, trail):
    game = board("A", f"{SHOT}avatar > OngoingTurningAvatar {parameter}").play("NLD")
    assert (game.at("avatar"), game.at(trail)) == ([(10, 10)], [(0, 0), (10, 0)])


def test_only_the_first_turning_avatar_leaves_its_own_trail(board):
    sprites = f"{SHOT}x > Immovable; avatar > OngoingTurningAvatar spawnBehind=s"
    game = board("Ax", sprites, "avatar x > transformTo stype=avatar killSecond=True").play("NNNN")
    assert (game.at("s"), game.at("wall")) == ([(0, 0)], [(10, 0)])


def test_aimed_avatar_turns_and_fires_twice(board):
    game = board("A", f"{SHOT}avatar > AimedAvatar stype=s angle_diff=0.5").play("DDUS")
    assert (game.at("avatar"), game.at("s")) == ([(0, 0)], [(8, 4)] * 2)
    assert game.facing("s")[0] == pytest.approx((math.cos(0.5), math.sin(0.5)))


def test_car_drives_on_and_reverses(board):
    game = board("A", "avatar > CarAvatar physicstype=CONT mass=0.1")
    assert game.track("avatar", "NND") == [(0, 0), (14, 0), (28, 0)]
    assert game.facing("avatar")[0] == pytest.approx((-1, 0))


def test_lander_thrusts_where_it_points(board):
    game = board("A", f"avatar > LanderAvatar physicstype=CONT mass=0.25 angle_diff={math.pi / 2}")
    assert game.track("avatar", "LUDN") == [(0, 0), (0, 0), (0, -4), (0, -8)]


def test_spaceship_fires_twice_and_brakes(board):
    game = board("A", f"{SHOT}avatar > SpaceshipAvatar stype=s physicstype=CONT mass=0.25")
    assert game.track("avatar", "SDN") == [(0, 0), (0, 0), (-4, 0)]
    assert game.at("s") == [(10, 0)] * 2


def test_bird_flaps(board):
    game = board("A", "avatar > BirdAvatar physicstype=CONT speed=3 jump_strength=4")
    assert game.track("avatar", "NSN") == [(0, 0), (3, 0), (6, -4)]


def test_platformer_jumps_only_from_the_ground(board):
    avatar = "avatar > PlatformerAvatar physicstype=CONT gravity=1 orientation=DOWN"
    grounded = board("A/w", avatar, "avatar wall > wallStop")
    assert [y for _, y in grounded.track("avatar", "NNSN")] == [0, 0, -5, -15]
    falling = board("A/.", avatar, "avatar wall > wallStop")
    assert [y for _, y in falling.track("avatar", "NNSN")] == [0, 1, 3, 6]


def test_platformer_steers_less_in_the_air(board):
    game = board("A", "avatar > PlatformerAvatar physicstype=CONT air_slowdown_factor=0.25")
    assert game.track("avatar", "RN") == [(0, 0), (4, 0)]


def test_wizard_builds_ahead_every_fifth_tick(board):
    game = board("A", f"{SHOT}avatar > WizardAvatar stype=s stationary=True")
    assert game.counts("s", "UUUUUUL" + "UUUU") == [0] * 5 + [1] * 5 + [2]
    assert game.at("s") == [(12, 0), (-12, 0)]
