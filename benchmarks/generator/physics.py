"""Games with continuous physics."""

from generator.draft import PLAYER, WALL, Draft

CONT = "physicstype=CONT"


def _targets(d: Draft, least: int, most: int, where: str) -> None:
    target = d.put(d.pick("Immovable", "Passive", "Door"), least, most, where)
    d.rules(f"{target} {PLAYER} > killSprite {d.points()}")
    d.win_without(target)


def platforms(d: Draft) -> None:
    d.terrain = "ledges"
    falling = f"{CONT} gravity={d.pick(0.8, 1.0, 1.2)}"
    jumping = f"{falling} friction={d.pick(0.02, 0.03, 0.05)} jump_strength={d.pick(14, 16, 18)}"
    if d.chance(0.3):
        d.weapon = d.sprite(f"Flicker limit={d.pick(3, 6)} singleton=True")
        d.avatar(f"WizardAvatar stype={d.weapon} {jumping} speed=1", "corner")
    else:
        d.avatar(f"PlatformerAvatar {jumping}", "corner")
    d.rules(f"{PLAYER} {WALL} > wallStop", f"{PLAYER} EOS > killSprite")
    _targets(d, 2, 2, "ground")
    kind = d.pick("Walker", f"WalkerJumper probability={d.pick(0.05, 0.1)} jump_strength=8")
    speed = d.pick(2, 3, 4)
    moving = f"{falling} speed={speed} max_speed={speed} orientation=LEFT"
    enemy = d.put(f"{kind} {moving}", 1, 2, "right")
    d.rules(f"{enemy} {WALL} > wallReverse", f"{enemy} EOS > killSprite")
    stomp = f"{enemy} {PLAYER} > killIfFromAbove {d.points()}"
    d.rules(stomp, f"{PLAYER} {enemy} > killIfAlive")
    d.vulnerable(enemy)
    if d.chance(0.4):
        d.rules(f"{PLAYER} {d.put('Immovable', 2, 4, 'patch')} > waterPhysics")


def driving(d: Draft) -> None:
    """Seen from above: touch or shoot all targets, among things that drift."""
    inertia = f"{CONT} friction={d.pick(0.02, 0.05, 0.1)}"
    kind = d.pick("CarAvatar", "SpaceshipAvatar", "MovingAvatar")
    if kind == "SpaceshipAvatar":
        d.weapon = d.sprite(f"Missile {CONT} speed={d.pick(15, 25)} singleton=True")
        d.rules(f"{d.weapon} {WALL} EOS > killSprite")
        inertia += f" stype={d.weapon}"
    d.avatar(f"{kind} {inertia} {'angle_diff=0.3' * (kind == 'CarAvatar')}", "left")
    d.rules(f"{PLAYER} {WALL} > {d.pick('wallStop', 'wallBounce', 'stepBack')}")
    _targets(d, 3, 4, "away")
    drifter = d.put(f"RandomInertial speed=2 max_speed={d.pick(2, 4)}", 1, 3, "far")
    d.rules(f"{drifter} {WALL} > wallBounce")
    d.harmful(drifter)
    d.vulnerable(drifter)
    if d.chance(0.5):
        pane = d.put("Immovable", 2, 4, "away")
        d.rules(f"{pane} {PLAYER} > killIfFast limspeed=4", f"{PLAYER} {pane} > halfSpeed")


def landing(d: Draft) -> None:
    gravity = f"gravity={d.pick(0.2, 0.3, 0.4)} angle_diff={d.pick(0.2, 0.3)}"
    d.avatar(f"LanderAvatar {CONT} {gravity} speed=0.5 friction=0.04 rotation=-1.57", "top")
    pad, d.ground = d.put("Immovable", 4, 4, "middle"), d.sprite("Immovable")
    upright = [f"{PLAYER} {pad} > killIfNotUpright"] * d.chance(0.5)
    slow = f"{pad} {PLAYER} > killIfSlow limspeed={d.pick(4, 5, 6)} {d.points()}"
    d.rules(*upright, slow, f"{PLAYER} {d.ground} > killSprite scoreChange=-1")
    d.rules(f"{PLAYER} {WALL} > wallStop")
    d.wins.append(f"SpriteCounter stype={pad} limit=3 win=True")
    d.harmful(d.put("Immovable", 1, 3, "away"), lasting=True)


def flapping(d: Draft) -> None:
    lift = f"gravity={d.pick(0.5, 1.0)} jump_strength={d.pick(5, 7, 10)}"
    d.avatar(f"BirdAvatar {CONT} {lift}", "left")
    goal = d.put("Door", 2, 2, "right")
    d.rules(f"{goal} {PLAYER} > killSprite {d.points()}", f"{PLAYER} {WALL} > killSprite")
    d.wins.append(f"SpriteCounter stype={goal} limit=1 win=True")
    d.harmful(d.put("Immovable", 2, 4, "away"), lasting=True)
    d.rules(f"{d.put('Immovable', 2, 4)} {PLAYER} > killSprite {d.points()}")


def paddle(d: Draft) -> None:
    """Keep a ball in play until it has broken the bricks."""
    d.avatar(f"HorizontalAvatar {CONT} wMult=3 friction=0.2 mass={d.pick(0.15, 0.2)}", "middle")
    ball = d.put(f"Missile {CONT} orientation=DOWN speed={d.pick(14, 16, 18)}", 1, 1, "overhead")
    brick = d.put("Immovable", 7, 8, "upper")
    d.ground = drain = d.sprite("Immovable")
    d.rules(f"{PLAYER} {WALL} > wallStop", f"{ball} {PLAYER} > bounceDirection")
    d.rules(f"{brick} {ball} > killSprite {d.points()}", f"{ball} {brick} {WALL} > wallBounce")
    d.types[ball].values["healthPoints"] = str(d.pick(2, 3))
    loss = f"{ball} {drain} > subtractHealthPoints scoreChange=-1"
    d.rules(loss, f"{ball} {drain} > wallBounce")
    d.losses.append(f"SpriteCounter stype={ball} limit=0 win=False")
    d.wins.append(f"SpriteCounter stype={brick} limit={d.pick(0, 1)} win=True")


def artillery(d: Draft) -> None:
    """Lob shells at targets, and spare what stands among them."""
    flight = f"gravity={d.pick(0.3, 0.5)} speed={d.pick(20, 25)} friction=0.01"
    d.weapon = d.sprite(f"Missile {CONT} {flight} singleton=True")
    d.avatar(f"AimedAvatar stype={d.weapon} angle_diff={d.pick(0.1, 0.15)}", "left")
    target, friend = d.put("Immovable", 5, 6, "right"), d.put("Immovable", 2, 2, "away")
    d.rules(f"{d.weapon} {WALL} EOS > killSprite")
    d.rules(f"{friend} {d.weapon} > killBoth scoreChange=-1")
    d.vulnerable(target)
    d.losses.append(f"SpriteCounter stype={friend} limit=1 win=False")
    d.wins.append(f"SpriteCounter stype={target} limit=2 win=True")


PHYSICS = (*[platforms] * 3, *[driving] * 3, landing, flapping, paddle, artillery)
