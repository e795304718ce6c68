"""Games in which the avatar keeps to one side of the board, and things come to it."""

from generator.draft import PLAYER, WALL, Draft


def invaders(d: Draft) -> None:
    """Shoot everything that crosses overhead and drops bombs."""
    d.bordered = False
    d.weapon = d.sprite(f"Missile orientation=UP speed={d.pick(0.5, 1)} singleton=True")
    d.avatar(f"FlakAvatar stype={d.weapon}", "bottom")
    bomb = d.sprite(f"Missile orientation=DOWN speed={d.pick(0.25, 0.5)}")
    moving = f"speed={d.pick(0.5, 1)} cooldown={d.pick(3, 4)} orientation={d.pick('LEFT', 'RIGHT')}"
    ship = d.sprite(f"Bomber stype={bomb} prob={d.pick(0.1, 0.2, 0.3)} {moving}")
    d.rules(f"{ship} EOS > {d.pick('turnAround', 'turnAround', 'wrapAround')}")
    d.rules(f"{PLAYER} EOS > stepBack", f"{bomb} EOS > killSprite", f"{d.weapon} EOS > killSprite")
    d.harmful(bomb)
    d.rules(f"{PLAYER} {ship} > killSprite")
    d.vulnerable(ship)
    if d.chance(0.5):
        d.win_without(d.place(ship, 5, 8, "upper"))
    else:
        wave = f"SpawnPoint stype={ship} cooldown={d.pick(8, 12, 16)} total={d.pick(6, 8, 10)}"
        d.win_without(ship, d.put(f"{wave} hidden={d.chance(0.3)}", 1, 1, "top"))
    if d.chance(0.6):
        d.rules(f"{d.put('Immovable', 4, 8, 'patch')} {bomb} {d.weapon} > killBoth")


def catching(d: Draft) -> None:
    """Catch enough of what a carrier drops, and avoid the rest."""
    if d.chance(0.5):
        d.avatar("HorizontalAvatar", "bottom")
        falling, moving, side = "DOWN", d.pick("LEFT", "RIGHT"), "top"
    else:
        d.avatar("VerticalAvatar", "left")
        falling, moving, side = "LEFT", d.pick("UP", "DOWN"), "right"
    flight = f"Missile orientation={falling} speed="
    good, bad = (d.sprite(f"{flight}{d.pick(0.25, 0.5)}") for _ in range(2))
    for load in (good, bad):
        dropping = f"stype={load} prob={d.pick(0.3, 0.5)} cooldown={d.pick(3, 4, 5)}"
        carrier = d.put(f"Bomber {dropping} speed=1 orientation={moving}", 1, 1, side)
        d.rules(f"{carrier} {WALL} > reverseDirection", f"{carrier} {WALL} > stepBack")
    d.rules(f"{PLAYER} {WALL} > stepBack", f"{good} {WALL} > killSprite")
    d.rules(f"{bad} {WALL} > killSprite")
    d.harmful(bad)
    caught = d.sprite(f"Immovable hidden={d.chance(0.2)}")
    d.rules(f"{good} {PLAYER} > transformTo stype={caught} {d.points()}")
    d.wins.append(f"SpriteCounterMore stype={caught} limit={d.pick(6, 8, 12)} win=True")


def turret(d: Draft) -> None:
    """Each sort of attacker yields to its own sort of shot, and one shot flies at a time."""
    shot = d.sprite(f"Missile speed={d.pick(0.25, 0.5)} singleton=True")
    attacker = d.sprite(f"Missile orientation=LEFT speed={d.pick(0.1, 0.2)}")
    pairs = [(d.sprite("", attacker), d.sprite("", shot)) for _ in range(d.pick(2, 3))]
    attackers, shots = (",".join(names) for names in zip(*pairs, strict=True))
    d.avatar(f"ShootOnlyAvatar stype={shots}", "left")
    rate = f"cooldown={d.pick(12, 16, 20)} total={d.pick(8, 12)}"
    source = d.put(f"BomberRandomMissile stypeMissile={attackers} {rate}", 1, 1, "level")
    for target, weapon in pairs:
        d.rules(f"{target} {weapon} > killBoth {d.points()}")
    d.rules(f"{shot} {WALL} > killSprite", f"{PLAYER} {attacker} > killSprite scoreChange=-1")
    d.win_without(source, attacker)


GALLERIES = (invaders, invaders, invaders, catching, catching, turret)
