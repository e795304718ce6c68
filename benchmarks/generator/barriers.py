"""Mechanics that bar the way to the next room. Each puts the means to pass in the room before."""

from generator.draft import BODY, PLAYER, SOLID, WALL, Barrier, Draft


def _door(d: Draft) -> str:
    door = d.sprite(d.pick("Immovable", "Immovable", "Door"))
    d.solids.append(door)
    d.barriers.append(Barrier(door=door))
    return door


def _lock(d: Draft, key: str, needed: int = 1) -> None:
    """Close the room with a door that opens for so much of a resource."""
    test = f"resource={key} limit={needed} subtract={d.chance(0.5)} {d.maybe_points()}"
    d.rules(f"{_door(d)} {PLAYER} > killIfOtherHasMore {test}", first=True)


def supply(d: Draft, needed: int, room: int | None) -> str:
    """Place a resource, of which the avatar can gather at least so much."""
    limit = needed + d.pick(0, 0, 2, 5)
    item = d.put(f"Resource limit={limit}", needed, needed + 1, room=room)
    if d.chance(0.7):
        d.rules(f"{item} {PLAYER} > collectResource {d.maybe_points()}")
    else:
        gain = f"changeResource resource={item} value=1 {d.maybe_points()}"
        d.rules(f"{PLAYER} {item} > {gain}", f"{item} {PLAYER} > killSprite")
    return item


def crate(d: Draft, least: int, most: int) -> str:
    """Place things that the avatar pushes."""
    box = d.put(d.pick("Passive", "Passive", "SpriteProducer"), least, most, "inner", d.room)
    d.rules(f"{box} {PLAYER} > bounceForward", f"{box} {SOLID} {box} > undoAll")
    return box


def keys(d: Draft) -> None:
    needed = d.pick(1, 1, 2, 3)
    _lock(d, supply(d, needed, d.room), needed)


def disguise(d: Draft) -> None:
    """An item changes the avatar's type, and only that type passes."""
    item, form = d.put("Immovable", 1, 1, "away", d.room), d.form()
    d.rules(f"{BODY} {item} > transformTo stype={form} killSecond=True {d.maybe_points()}")
    guard = d.sprite("Immovable")
    d.barriers.append(Barrier(door=guard) if d.chance(0.5) else Barrier(band=guard))
    d.rules(f"{BODY} {guard} > {d.pick('stepBack', 'stepBack', 'killSprite')}")


def switch(d: Draft) -> None:
    """The avatar or a crate presses a switch, and the door opens, perhaps only for a while."""
    presser = crate(d, 1, 2) if d.chance(0.25) else PLAYER
    button, door = d.put("Immovable", 1, 1, "inner", d.room), _door(d)
    pressed = f"{button} {presser} >"
    if d.chance(0.35):
        d.rules(f"{pressed} killAll stype={door}", f"{pressed} killSprite {d.maybe_points()}")
        return
    opened, down = d.sprite("Immovable"), d.sprite("Immovable")
    timer = f"{pressed} addTimer timer={d.pick(15, 20, 30)} ftype=transformToAll"
    closing = [f"{timer} stype={opened} stypeTo={door}", f"{timer} stype={down} stypeTo={button}"]
    d.rules(
        f"{pressed} transformToAll stype={door} stypeTo={opened}",
        *closing * d.chance(0.4),
        f"{pressed} transformTo stype={down}",
    )


def river(d: Draft) -> None:
    """A band kills an avatar without the right item."""
    boots, water = supply(d, 1, d.room), d.sprite("Immovable")
    d.barriers.append(Barrier(band=water))
    d.rules(f"{PLAYER} {water} > killIfHasLess resource={boots} limit=0")


def thin_ice(d: Draft) -> None:
    """A band kills an avatar that has gathered too much."""
    load, ice = d.put("Resource limit=9", 3, 5, room=d.room), d.sprite("Immovable")
    d.barriers.append(Barrier(band=ice))
    d.rules(f"{load} {PLAYER} > collectResource {d.maybe_points()}")
    d.rules(f"{PLAYER} {ice} > killIfHasMore resource={load} limit={d.pick(2, 3)}")
    well = d.put("Immovable", 1, 1, room=d.room - 1)
    d.rules(f"{PLAYER} {well} > changeResource resource={load} value=-1")


def _lane(d: Draft) -> str:
    heading = d.pick("LEFT", "RIGHT") if d.stacked else d.pick("UP", "DOWN")
    mover = d.sprite(f"Missile orientation={heading} speed={d.pick(0.1, 0.125, 0.2, 0.25, 0.5)}")
    d.rules(f"{mover} EOS > wrapAround")
    return mover


def traffic(d: Draft) -> None:
    car = _lane(d)
    d.barriers.append(Barrier(movers=car))
    d.harmful(car, lasting=True)


def rafts(d: Draft) -> None:
    raft, water = _lane(d), d.sprite("Immovable")
    d.barriers.append(Barrier(band=water, movers=raft))
    d.rules(
        f"{BODY} {raft} > shieldFrom stype={water} ftype=killSprite",
        f"{BODY} {raft} > pullWithIt",
        f"{BODY} {water} > killSprite",
        first=True,
    )


def ditch(d: Draft) -> None:
    """A crate fills a hole."""
    box, hole = crate(d, 2, 3), d.sprite("Immovable")
    d.barriers.append(Barrier(band=hole))
    filling = "killBoth" if d.chance(0.5) else f"transformTo stype={d.sprite('Immovable')}"
    tidy = "killSecond=True" * (filling != "killBoth")
    d.rules(f"{hole} {box} > {filling} {tidy} {d.maybe_points()}")
    d.rules(f"{PLAYER} {hole} > {d.pick('killSprite', 'stepBack')}")


def rubble(d: Draft) -> None:
    """A band gives way to the weapon, or else to a tool."""
    rock = d.sprite("Immovable")
    if d.weapon:
        d.vulnerable(rock)
    else:
        test = f"resource={supply(d, 1, d.room)} limit=1"
        d.rules(f"{rock} {PLAYER} > killIfOtherHasMore {test}", first=True)
    d.solids.append(rock)
    d.barriers.append(Barrier(band=rock))


def portal(d: Draft) -> None:
    arrival = d.put("Immovable", 1, d.pick(1, 1, 2), room=d.room + 1)
    entry = d.put(f"Portal stype={arrival}", 1, 1, "away", d.room)
    back = d.put("Immovable", 1, 1, room=d.room)
    entry_back = d.put(f"Portal stype={back}", 1, 1, room=d.room + 1)
    d.barriers.append(Barrier(band=WALL))
    d.rules(f"{PLAYER} {entry} {entry_back} > teleportToExit")


def forge(d: Draft) -> None:
    """The key is made from another resource, or can be taken only with one."""
    needed = d.pick(1, 2)
    ore = supply(d, needed, d.room)
    if d.chance(0.5):
        key, anvil = d.sprite("Resource limit=1"), d.put("Immovable", 1, 1, room=d.room)
        making = f"spawnIfHasMore stype={key} resource={ore} limit={needed} spend={needed}"
        d.rules(f"{PLAYER} {anvil} > {making}", f"{key} {PLAYER} > collectResource {d.points()}")
    else:
        key = d.put("Resource limit=1", 1, 1, room=d.room)
        test = f"heldResource={ore} value={needed} {d.points()}"
        d.rules(f"{key} {PLAYER} > collectResourceIfHeld {test}")
    _lock(d, key)


def seal(d: Draft) -> None:
    """The door opens, or an altar yields its key, once all of some type are gone."""
    gem = d.put("Immovable", 2, 3, room=d.room)
    d.rules(f"{gem} {PLAYER} > killSprite {d.maybe_points()}")
    if d.chance(0.5):
        test = f"stype={d.sprite('Immovable')} stypeCount={gem} leq=0"
        d.rules(f"{_door(d)} {PLAYER} > transformIfCount {test}", first=True)
        return
    altar, smoke = d.put("Immovable", 1, 1, room=d.room), d.sprite("Flicker limit=2")
    key = d.sprite("Resource limit=1 singleton=True")
    test = f"stype={key} estype={smoke} stypeCount={gem} limit=0 subTypesNum=0"
    d.rules(f"{altar} {PLAYER} > spawnIfCounterSubTypes {test}")
    d.rules(f"{key} {PLAYER} > collectResource {d.points()}")
    _lock(d, key)


def blinking(d: Draft) -> None:
    """A band is deadly and harmless by turns."""
    on, off = d.sprite("Immovable"), d.sprite("Immovable")
    d.barriers.append(Barrier(band=on))
    off_after, on_after = d.pick((7, 5), (11, 4), (13, 6), (9, 10))
    d.rules(
        f"{on} TIME > transformTo stype={off} timer={off_after} repeating=True",
        f"{off} TIME > transformTo stype={on} timer={on_after} repeating=True",
    )
    d.harmful(on, lasting=True)


BARRIERS = (
    *(keys, keys, disguise, switch, switch, river, thin_ice, traffic, rafts, ditch, rubble),
    *(portal, forge, seal, blinking),
)
