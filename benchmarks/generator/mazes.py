"""Games in which the avatar walks through up to three rooms, and their goals."""

from generator.barriers import BARRIERS, crate, supply
from generator.draft import PLAYER, SOLID, Draft
from generator.mechanics import DANGERS, MECHANICS, enemies


def maze(d: Draft) -> None:
    d.terrain, d.stacked, d.mirrored = "pillars", d.chance(0.35), True
    _avatar(d)
    d.rules(f"{PLAYER} {SOLID} > stepBack")
    goal = d.pick(*GOALS)
    barriers = 0 if goal is survive else d.pick(0, 1, 1, 1, 2, 2)
    for barrier in d.several(BARRIERS, barriers):
        barrier(d)
    goal(d)
    count = max(d.pick(2, 2, 3, 3, 4, 5) - barriers, 0)
    for mechanic in d.several(DANGERS if goal is survive else MECHANICS, min(count, 4)):
        mechanic(d)


def _avatar(d: Draft) -> None:
    kind = d.pick(
        *["MovingAvatar"] * 9,
        *["ShootAvatar"] * 8,
        *["OrientedAvatar"] * 2,
        *("OngoingAvatar", "OngoingShootAvatar", "OngoingTurningAvatar"),
    )
    values = f"speed={d.pick(1, 0.5)}" if "Ongoing" in kind else d.pick(*[""] * 7, "speed=0.5")
    if kind in ("ShootAvatar", "OrientedAvatar"):
        values += f" rotateInPlace={d.chance(0.6)}"
    if kind == "OngoingTurningAvatar":
        trail = d.sprite(f"Flicker limit={d.pick(3, 6)}")
        values = f"spawnBehind={trail}"
        d.rules(f"{PLAYER} {trail} > killSprite")
    if "Shoot" in kind:
        values += f" {_weapon(d)}"
    d.avatar(f"{kind} {values}")


def _weapon(d: Draft) -> str:
    if d.chance(0.5):
        blade = d.pick("OrientedFlicker", "Flicker")
        d.weapon = d.sprite(f"{blade} limit={d.pick(1, 3, 5)} singleton=True")
        return f"stype={d.weapon}"
    d.weapon = d.sprite(f"Missile speed={d.pick(0.5, 1, 1)} singleton={d.chance(0.7)}")
    d.rules(f"{d.weapon} wall EOS > killSprite")
    if d.chance(0.7):
        return f"stype={d.weapon}"
    ammo = d.sprite(f"Resource limit={d.pick(10, 20)}")
    pack = d.put(f"ResourcePack resource_name={ammo} value={d.pick(5, 10)}", 2, 3, room=0)
    d.rules(f"{pack} {PLAYER} > collectResource killResource={d.chance(0.5)}")
    return f"stype={d.weapon} ammo={ammo}"


def _exit(d: Draft) -> str:
    return d.put(d.pick("Door", "Door", "Immovable"), 1, 1, "far", d.room)


def reach(d: Draft) -> None:
    door = _exit(d)
    d.rules(f"{door} {PLAYER} > killSprite {d.points()}")
    d.win_without(door)


def gather(d: Draft) -> None:
    items = [d.put(d.pick("Immovable", "Resource", "Passive"), 2, 4, room=d.room)]
    if d.chance(0.5):
        items.append(d.put("Immovable", 1, 3))
    for item in items:
        d.rules(f"{item} {PLAYER} > killSprite {d.points()}")
    d.win_without(*items)


def quota(d: Draft) -> None:
    """The exit takes only an avatar that has gathered enough."""
    door, needed = _exit(d), d.pick(2, 3, 4)
    test = f"resource={supply(d, needed, None)} limit={needed} {d.points()}"
    d.rules(f"{door} {PLAYER} > killIfOtherHasMore {test}")
    d.win_without(door)


def errand(d: Draft) -> None:
    """Reaching the exit counts only once few enough items are left."""
    door, item = _exit(d), d.put("Immovable", 3, 4)
    d.rules(f"{door} {PLAYER} > killSprite")
    d.rules(f"{item} {PLAYER} > killSprite {d.points()}")
    d.losses.insert(0, f"StopCounter stype1={item} limit=-1")  # never holds, so losses count
    d.wins.append(f"StopCounter stype1={item} min=True limit={d.pick(0, 1)}")
    d.win_without(door)


def hunt(d: Draft) -> None:
    """Destroy all enemies, or without a weapon catch all that flee."""
    if d.weapon and d.chance(0.8):
        prey = enemies(d)
    else:
        prey = d.sprite(f"{d.pick(f'Fleeing stype={PLAYER}', 'RandomNPC')} {d.pace()}")
        d.rules(f"{prey} {SOLID} > stepBack", f"{prey} {PLAYER} > killSprite {d.points()}")
    d.win_without(d.place(prey, 2, 3, "away", d.room))


def deliver(d: Draft) -> None:
    box, target = crate(d, 1, 2), d.put("Immovable", 2, 2, "inner", d.room)
    d.rules(f"{box} {target} > {d.pick('killSprite', 'killBoth')} {d.points()}")
    d.win_without(box)


def paint(d: Draft) -> None:
    needed, painted = d.pick(4, 6, 8), d.sprite("Immovable")
    tile = d.put("Immovable", needed - 2, needed - 1, d.pick("any", "patch"))
    d.place(tile, 2, 3, room=d.room)
    d.rules(f"{tile} {PLAYER} > transformTo stype={painted} {d.maybe_points()}")
    d.wins.append(f"SpriteCounterMore stype={painted} limit={needed} win=True")


def match(d: Draft) -> None:
    """A bump changes a lamp's colour, and all must have the same."""
    lamp = d.sprite("Immovable")
    first, second = d.sprite("", lamp), d.sprite("", lamp)
    counts = d.pick(2, 3), d.pick(1, 2)
    d.place(first, counts[0], counts[0], room=d.room)
    d.place(second, counts[1], counts[1])
    change = f"{first} {PLAYER} > transformTo stype={second} {d.points()}"
    d.rules(change, f"{PLAYER} {lamp} > stepBack")
    test = f"stype1={lamp} limit={sum(counts)} subTypesNum=1"
    d.wins.append(f"MultiSpriteCounterSubTypes {test} win=True")


def survive(d: Draft) -> None:
    enemies(d)
    d.timeout = f"Timeout limit={d.pick(200, 300)} win=True"


GOALS = (
    *(reach, reach, reach, gather, gather, quota, quota, errand, hunt, hunt, deliver, paint),
    *(match, survive),
)
