"""Dangers and aids that are spread over the rooms of a maze."""

from generator.draft import BODY, DIRECTIONS, PLAYER, SOLID, WALL, Draft


def npc(d: Draft, target: str = PLAYER) -> str:
    """Define a type that wanders or chases, and stops at walls."""
    paths = (
        f"PathChaser stype={target}",
        f"PathAltChaser stype1={target}",
        f"RandomPathAltChaser stype1={target} epsilon={d.pick(0.1, 0.3)}",
    )
    definition = d.pick(
        *[f"RandomNPC cons={d.pick(0, 0, 2, 5)}"] * 4,
        *[f"Chaser stype={target}"] * 3,
        f"LOSChaser stype={target} cons={d.pick(1, 3)}",
        f"AlternateChaser stype1={target}",
        f"RandomAltChaser stype1={target} epsilon={d.pick(0.1, 0.3)}",
        *paths,
    )
    if definition in paths:
        d.root.values["obs"] = WALL
    pace = f"cooldown={d.pick(3, 4, 6, 8)}" if definition in paths else d.pace()
    name = d.sprite(f"{definition} {pace}")
    d.rules(f"{name} {SOLID} {name * d.chance(0.2)} > stepBack")
    return name


def enemies(d: Draft) -> str:
    enemy = d.place(npc(d), 1, 3, "away")
    d.harmful(enemy)
    d.vulnerable(enemy)
    return enemy


def _patrol(d: Draft) -> str:
    heading = f"orientation={d.pick(*DIRECTIONS)}"
    kind = d.pick(f"Missile {heading}", f"ErraticMissile {heading}", "RandomMissile")
    guard = d.put(f"{kind} {d.pace()}", 2, 3, "away")
    turn = d.pick("reverseDirection", "reverseDirection", "flipDirection")
    d.rules(f"{guard} {SOLID} > {turn}", f"{guard} {SOLID} > stepBack")
    return guard


def patrols(d: Draft) -> None:
    guard = _patrol(d)
    d.harmful(guard)
    d.vulnerable(guard)
    if d.chance(0.4):
        arrow = d.put(f"Conveyor orientation={d.pick(*DIRECTIONS)}", 2, 4, "inner")
        d.rules(f"{guard} {arrow} > attractGaze prob={d.pick(1, 1, 0.5)} align=True")


def jousting(d: Draft) -> None:
    """Who dies in a meeting depends on how the two move."""
    knight = _patrol(d)
    blow = f"{d.pick('killIfFrontal', 'killIfNotFrontal')} {d.points()}"
    d.rules(f"{knight} {PLAYER} > {blow}", f"{PLAYER} {knight} > killIfAlive")


def _shot(d: Draft, heading: str = "") -> str:
    shot = d.sprite(f"Missile {heading} speed={d.pick(0.25, 0.5, 0.5, 1)}")
    d.rules(f"{shot} {SOLID} EOS > killSprite")
    d.harmful(shot)
    return shot


def _rate(d: Draft) -> str:
    if d.chance(0.5):
        return f"cooldown={d.pick(6, 8, 12, 20)}"
    return f"prob={d.pick(0.05, 0.1, 0.2)} cooldown={d.pick(1, 2, 3)}"


def cannons(d: Draft) -> None:
    count = d.pick(1, 1, 2)
    shots = ",".join(_shot(d, f"orientation={it}") for it in d.rng.sample(DIRECTIONS, count))
    if count == 1:
        kind = f"SpawnPoint stype={shots}"
    else:
        kind = d.pick("SpawnPointMultiSprite stypes=", "BomberRandomMissile stypeMissile=") + shots
    d.vulnerable(d.put(f"{kind} {_rate(d)}", 1, 3, "away"))


def bombers(d: Draft) -> None:
    mine = d.sprite(f"Flicker limit={d.pick(5, 10, 20)}")
    dropping = f"stype={mine} prob={d.pick(0.1, 0.3)} cooldown={d.pick(2, 3, 5)}"
    bomber = d.put(f"RandomBomber {dropping}", 1, 2, "away")
    d.rules(f"{bomber} {SOLID} > stepBack")
    d.harmful(mine)
    d.vulnerable(bomber)


def nest(d: Draft) -> None:
    enemy = npc(d)
    rate = d.pick("cooldown=25", "cooldown=40", "prob=0.03", "prob=0.2 cooldown=5")
    source = d.put(f"SpawnPoint stype={enemy} {rate} total={d.pick(2, 3, 5)}", 1, 1, "far")
    d.harmful(enemy)
    d.vulnerable(enemy)
    if d.chance(0.4):
        lever, prize = d.put("Immovable", 1, 1), d.sprite("Flicker limit=30")
        d.rules(f"{PLAYER} {lever} > updateSpawnType spawnPoint={source} stype={prize}")
        d.rules(f"{prize} {PLAYER} > killSprite {d.points()}")


def traps(d: Draft) -> None:
    d.harmful(d.put("Immovable", 3, 6, d.pick("away", "patch")), lasting=True)


def mines(d: Draft) -> None:
    """A touch sets off flames around the spot."""
    mine, flame = d.put("Immovable", 2, 4, "away"), d.sprite(f"Flicker limit={d.pick(3, 6, 10)}")
    if d.chance(0.5):
        sides = d.rng.sample(("Above", "Below", "Left", "Right"), d.pick(2, 4))
        blast = [f"{PLAYER} {mine} > spawn{side} stype={flame}" for side in sides]
        d.rules(*blast, f"{mine} {PLAYER} > killSprite")
    else:
        fuse = d.sprite(f"Spreader stype={flame} limit=3 spreadprob={d.pick(1, 1, 0.6)}")
        d.rules(f"{mine} {PLAYER} > transformTo stype={fuse}")
    d.rules(f"{flame} {WALL} > killSprite")
    d.harmful(flame)


def boulders(d: Draft) -> None:
    """Rocks fall until they meet a wall or earth, which the avatar digs away."""
    rock = d.put(f"Missile orientation=DOWN speed={d.pick(0.2, 0.25, 0.5)}", 2, 4, "away")
    earth = d.put("Immovable", 6, 12, "patch")
    d.rules(f"{earth} {PLAYER} > killSprite")
    d.rules(
        f"{PLAYER} {rock} > killIfFromAbove scoreChange=-1",
        f"{rock} {SOLID} {earth} {rock} > stepBack",
        f"{PLAYER} {rock} > stepBack",
    )


def belts(d: Draft) -> None:
    heading = f"orientation={d.pick(*DIRECTIONS)}"
    belt = d.put(f"Conveyor {heading}", 2, 4, "inner")
    flying = d.sprite(f"MissileAvatar {heading} speed={d.pick(1, 1, 0.5)}", PLAYER)
    d.rules(
        *[f"{BODY} {belt} > align"] * d.chance(0.5),
        f"{BODY} {belt} > transformTo stype={flying} killSecond=True",
        f"{flying} {SOLID} > transformTo stype={BODY}",
        first=True,
    )


def _for_a_while(d: Draft, item: str, form: str, ticks: int) -> None:
    d.rules(
        f"{BODY} {item} > addTimer timer={ticks} ftype=transformToAll stype={form} stypeTo={BODY}",
        f"{BODY} {item} > transformTo stype={form} killSecond=True",
    )


def webs(d: Draft) -> None:
    """The avatar is held for some ticks."""
    _for_a_while(d, d.put("Immovable", 3, 5), d.sprite("NullAvatar", PLAYER), d.pick(3, 5, 8))


def power(d: Draft) -> None:
    """For a while after a pill, the avatar eats what otherwise kills it."""
    strong, enemy = d.form(), d.place(npc(d), 2, 3, "away")
    _for_a_while(d, d.put("Immovable", 1, 3), strong, d.pick(15, 25, 40))
    d.rules(f"{enemy} {strong} > killSprite {d.points()}", f"{BODY} {enemy} > killSprite")


def hunger(d: Draft) -> None:
    health = d.pick(6, 8, 10)
    d.types[PLAYER].values |= {"healthPoints": str(health), "limitHealthPoints": str(health + 4)}
    d.rules(f"{PLAYER} TIME > subtractHealthPoints timer={d.pick(8, 10, 15)} repeating=True")
    food, meal = d.put("Immovable", 2, 4), d.pick("addHealthPoints", "addHealthPointsToMax")
    d.rules(f"{PLAYER} {food} > {meal} value={d.pick(2, 3)} killSecond={d.chance(0.7)}")


def coins(d: Draft) -> None:
    coin = d.put(d.pick("Immovable", "Passive", "Resource"), 3, 6)
    d.rules(f"{coin} {PLAYER} > killSprite {d.points()}")
    if d.chance(0.4):
        thief = d.place(npc(d, coin if d.chance(0.5) else PLAYER), 1, 2, "away")
        d.rules(f"{coin} {thief} > killSprite", f"{PLAYER} {thief} > removeScore killSecond=True")


def lottery(d: Draft) -> None:
    """A chest turns into a prize or a trap when the avatar bumps into it."""
    chest, content = d.put("Immovable", 2, 4), d.sprite("Immovable")
    prize, trap = d.sprite("", content), d.sprite("", content)
    opening = f"{chest} {PLAYER} > transformToRandomChild stype={content}"
    d.rules(opening, f"{PLAYER} {chest} > stepBack", first=True)
    d.rules(f"{prize} {PLAYER} > killSprite {d.points()}")
    d.harmful(trap)


def clocks(d: Draft) -> None:
    """An item or the ground changes the speed of enemies."""
    enemy, item = d.place(npc(d), 2, 3, "away"), d.put("Immovable", 2, 3)
    d.types[enemy].values |= {"speed": "0.5", "cooldown": str(d.pick(2, 3))}
    d.harmful(enemy)
    d.vulnerable(enemy)
    change = d.pick("setSpeedForAll", "increaseSpeedToAll", "decreaseSpeedToAll", "halfSpeed")
    if change == "halfSpeed":
        d.rules(f"{enemy} {item} > halfSpeed", f"{item} {enemy} > killSprite")
    else:
        changing = f"{change} stype={enemy} value={d.pick(0.1, 0.2)}"
        d.rules(f"{item} {PLAYER} > {changing}", f"{item} {PLAYER} > killSprite")


def breeding(d: Draft) -> None:
    """Enemies multiply on eggs."""
    enemy, egg = enemies(d), d.put("Immovable", 2, 4)
    birth = d.pick("cloneSprite", f"spawn stype={enemy} prob={d.pick(1, 0.5)}")
    d.rules(f"{enemy} {egg} > {birth}", f"{egg} {enemy} {PLAYER} > killSprite")


def crumbling(d: Draft) -> None:
    """Leaving some ground makes a trap behind the avatar."""
    pit, ground = d.sprite(f"Flicker limit={d.pick(10, 30)}"), d.put("Immovable", 4, 8, "patch")
    d.rules(f"{ground} {PLAYER} > spawnBehind stype={pit}")
    d.harmful(pit)


def alarm(d: Draft) -> None:
    """Without a pass, stepping on a plate releases a guard."""
    ticket, plate = d.put("Resource limit=1", 1, 1, room=0), d.put("Immovable", 3, 5, "away")
    guard, egg = npc(d), d.sprite("Immovable")
    d.rules(f"{ticket} {PLAYER} > collectResource")
    d.rules(
        f"{PLAYER} {plate} > spawnIfHasLess stype={egg} resource={ticket} limit=0",
        f"{plate} {PLAYER} > killSprite",
        f"{egg} TIME > transformTo stype={guard} timer={d.pick(10, 15)} repeating=True",
    )
    d.harmful(guard)
    d.vulnerable(guard)


def beacons(d: Draft) -> None:
    """The beacon that was touched last lures the enemies."""
    unlit, lit = d.put("Immovable", 2, 3), d.put("Immovable", 1, 1, "far")
    d.rules(f"{unlit} {PLAYER} > transformToSingleton stype={lit} stype_other={unlit}")
    d.harmful(d.place(npc(d, lit), 1, 3, "away"))


def wards(d: Draft) -> None:
    """The game is lost when enemies have eaten all of a type."""
    ward = d.put("Immovable", 3, 4, room=0)
    enemy = d.place(npc(d, ward), 1, 2, "far")
    d.types[enemy].values |= {"speed": "1", "cooldown": str(d.pick(6, 8, 12))}
    d.rules(f"{ward} {enemy} > killSprite scoreChange=-1")
    d.rules(f"{enemy} {d.weapon or PLAYER} > killSprite {d.points()}")
    d.losses.append(f"SpriteCounter stype={ward} limit={d.pick(0, 0, 1)} win=False")


DANGERS = (
    *(enemies, enemies, enemies, patrols, patrols, jousting, cannons, cannons, bombers, nest),
    *(traps, mines, boulders, power, hunger, clocks, breeding, alarm, beacons, wards),
)
MECHANICS = (*DANGERS, traps, belts, belts, webs, coins, coins, lottery, crumbling)
