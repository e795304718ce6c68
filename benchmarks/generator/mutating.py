"""Change a few rules of an existing game. Its levels stay."""

import csv
import json
from pathlib import Path
from random import Random

import fml_engine.games
from fml_engine.vgdl.classes import CLASSES
from generator.script import Entry, Script

OWN_GAMES = ("crates", "gallery", "golems", "keyhunt", "orchard", "roadworks", "smithy", "thaw")
"""Listed, so that a new bundled game changes no seed's game."""
LEAST_SPEED = 30_000  # steps a second in the reference engine
LONGEST = 500  # ticks

_ROAMING = ("RandomNPC", "Chaser", "Fleeing", "LOSChaser", "RandomMissile")
_STEPPING = ("MovingAvatar", "OrientedAvatar", "OngoingAvatar")
_SIMILAR_CLASSES = (
    _ROAMING,
    _STEPPING,
    ("ShootAvatar", "OngoingShootAvatar"),
    ("Missile", "RandomMissile"),
    ("Bomber", "RandomBomber", "SpawnPoint"),
)
_SIMILAR_EFFECTS = (
    ("killSprite", "killBoth", "killIfFrontal", "killIfNotFrontal", "stepBack"),
    ("stepBack", "undoAll", "killSprite", "bounceForward"),
    ("reverseDirection", "flipDirection", "turnAround", "wrapAround"),
    ("bounceForward", "pullWithIt", "killBoth"),
)
_NUMBERS = {"speed", "cooldown", "prob", "limit", "value", "total", "timer", "cons", "scoreChange"}
_NUMBERS |= {"healthPoints", "gravity", "friction", "spreadprob"}


def parents(reference: Path) -> list[Path]:
    """Return our own games, and the fast ones of the reference that are not held out."""
    held_out = json.loads((reference / "suites.json").read_text())["held-out-30"]
    with (reference / "reference-speed.csv").open() as file:
        speeds = {row["game"]: float(row["steps_per_second"]) for row in csv.DictReader(file)}
    fast = [name for name in sorted(speeds) if speeds[name] >= LEAST_SPEED and name not in held_out]
    own = [Path(fml_engine.games.__file__).with_name(f"{name}.txt") for name in OWN_GAMES]
    return own + [reference / "games" / f"{name}.txt" for name in fast]


def mutate(rng: Random, parent: Path) -> tuple[Script, list[str]]:
    """Return the rules after three to five changes, two of them of a class or an effect."""
    script = Script.read(parent)
    levels = [parent.with_name(f"{parent.stem}_lvl{k}.txt").read_text() for k in range(5)]
    script.legend = {it: types for it, types in script.legend.items() if it in "".join(levels)}
    # The types of the first level, without a floor that lies under most of it.
    cells = [script.legend.get(character, []) for character in levels[0]]
    placed = sorted({name for cell in cells for name in cell})
    placed = [it for it in placed if sum(it in cell for cell in cells) < len(cells) / 3]
    large = (_add_rule, _add_rule, _swap_effect, _swap_class, _set_moving)
    small = (_scale_number, _scale_number, _scale_number, _move_rule, _drop_rule)
    for changes, count in ((large, 2), (small, rng.randint(1, 3))):
        while count:
            count -= rng.choice(changes)(rng, script, placed)
    timeouts = [ending for ending in script.endings if ending.word == "Timeout"]
    for ending in timeouts:
        ending.values["limit"] = str(min(int(ending.values["limit"]), LONGEST))
    if not timeouts:
        script.endings.append(Entry.parse(f"Timeout limit={LONGEST} win=False"))
    return script, levels


# Each change returns whether the game had a place for it.


def _add_rule(rng: Random, script: Script, placed: list[str]) -> bool:
    """Let something new happen when a thing that moves meets another."""
    mover, other = rng.choice(_movers(script)), rng.choice(placed)
    effect = rng.choice(
        (
            f"{other} {mover} > killSprite scoreChange={rng.choice((-1, 1, 2))}",
            f"{other} {mover} > transformTo stype={rng.choice(placed)}",
            f"{other} {mover} > bounceForward",
            f"{mover} {other} > stepBack",
            f"{mover} {other} > killSprite",
            f"{mover} {other} > reverseDirection",
        )
    )
    script.rules.insert(rng.randint(0, len(script.rules)), Entry.parse(effect))
    return True


def _swap_effect(rng: Random, script: Script, placed: list[str]) -> bool:
    rule = rng.choice(script.rules)
    similar = [it for group in _SIMILAR_EFFECTS if rule.word in group for it in group]
    similar = [it for it in similar if it != rule.word]
    if not similar or {"EOS", "TIME"} & set(rule.types):
        return False
    rule.word = rng.choice(similar)
    rule.values = {key: value for key, value in rule.values.items() if key == "scoreChange"}
    return True


def _swap_class(rng: Random, script: Script, placed: list[str]) -> bool:
    options = [
        (sprite, name)
        for sprite in script.all_sprites()
        for group in _SIMILAR_CLASSES
        for name in group
        if sprite.word in group and name != sprite.word
    ]
    if not options:
        return False
    sprite, name = rng.choice(options)
    sprite.word = name
    schema = CLASSES[sprite.word].schema
    for changed in (sprite, *sprite.children):
        changed.values = {key: value for key, value in changed.values.items() if key in schema}
    if "stype" in schema:
        sprite.values.setdefault("stype", rng.choice(_movers(script)))
    return True


def _set_moving(rng: Random, script: Script, placed: list[str]) -> bool:
    """Let a still type wander, between walls."""
    still = [it for it in script.sprites if it.word in ("Immovable", "Door", "Passive")]
    still = [it for it in still if it.types[0] in placed and it.types[0] != "wall"]
    if not still:
        return False
    sprite = rng.choice(still)
    sprite.word = "RandomNPC"
    sprite.values["cooldown"] = str(rng.choice((4, 8, 16)))
    script.rules.append(Entry.parse(f"{sprite.types[0]} wall EOS > stepBack"))
    return True


def _scale_number(rng: Random, script: Script, placed: list[str]) -> bool:
    entries = [*script.all_sprites(), *script.rules]
    options = [(entry, key) for entry in entries for key in entry.values if key in _NUMBERS]
    if not options:
        return False
    entry, key = rng.choice(options)
    text, factor = entry.values[key], rng.choice((0.5, 2))
    if "." in text or key in ("speed", "prob"):
        entry.values[key] = str(round(float(text) * factor, 4))
    else:
        entry.values[key] = str(round(int(text) * factor) or 2 * int(text))
    return entry.values[key] != text


def _move_rule(rng: Random, script: Script, placed: list[str]) -> bool:
    rule = script.rules.pop(rng.randrange(len(script.rules)))
    script.rules.insert(rng.randint(0, len(script.rules)), rule)
    return True


def _drop_rule(rng: Random, script: Script, placed: list[str]) -> bool:
    if len(script.rules) < 8:
        return False
    del script.rules[rng.randrange(len(script.rules))]
    return True


def _movers(script: Script) -> list[str]:
    """Return the types whose class moves by itself. An avatar's is listed twice."""
    sprites = [it for it in script.all_sprites() if it.word in CLASSES]
    used = {name for rule in script.rules for name in rule.types}
    avatars = [it.types[0] for it in sprites if CLASSES[it.word].is_avatar]
    moving = [it.types[0] for it in sprites if CLASSES[it.word].schema["speed"]]
    return [name for name in avatars + moving if name in used] or avatars
