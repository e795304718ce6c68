"""Targets, their labels and rewards in words."""

import math

from fml.models.core.explanation import listed
from fml.models.objects.compiled.codes import BECOME, VANISH, Anchor, Event, Frame, MoveKind, Turn
from fml.models.objects.explaining.conditions import DIRECTION_WORDS, direction_words
from fml.models.objects.schema import WORLD, BirthRule, ObjectType, Reward, Schema, Target
from fml_engine.contract.compiled.header import LOSS, WIN

_ABSOLUTE = DIRECTION_WORDS[Frame.ABSOLUTE]
_TURNS = {
    Turn.KEEP: "keeps its heading",
    Turn.TO_MOVE: "turns the way it moved",
    Turn.REVERSE: "turns round",
}
_EVENTS = {
    Event.TICK: "a tick passes",
    Event.VANISHED: "{subject} vanishes",
    Event.BECAME: "{subject} becomes {other}",
    Event.BORN: "{subject} appears",
    Event.AVATAR_GONE_TOUCHING: "the avatar dies touching {other}",
    Event.GONE_TOUCHING: "{subject} goes while touching {other}",
    Event.AVATAR_TOUCHING: "the avatar touches {other}",
    Event.PUSHED_TOUCHING: "{subject} is pushed onto {other}",
    Event.AVATAR_BUMPED: "the avatar bumps into {other}",
    Event.RESOURCE_ROSE: "the avatar gains {resource}",
    Event.RESOURCE_FELL: "the avatar loses {resource}",
}


def subject(schema: Schema, target: Target, among: int = -1) -> str:
    """Name what a target is about. `among` is a mask of the types that a rule applies to."""
    if target.stage == "birth" and schema.births[target.subject].parent == WORLD:
        return schema.types[schema.births[target.subject].child].name
    if target.stage == "ending":
        return "game"
    types = schema.actor_types(target)
    types = tuple(index for index in types if among >> index & 1) or types
    if target.stage == "push":
        types = schema.having("pushable")
    elif types == schema.having("avatar"):
        return "avatar"
    return ", ".join(schema.types[index].name for index in types)


def full_name(schema: Schema, target: Target) -> str:
    return f"{subject(schema, target)}: {target_name(schema, target)}"


def target_name(schema: Schema, target: Target) -> str:
    """Name what is predicted about the subject."""
    if target.stage == "birth":
        rule = schema.births[target.subject]
        twins = [it for it in schema.births if (it.parent, it.child) == (rule.parent, rule.child)]
        place = _place(rule) if len(twins) > 1 else ""
        return f"birth of {schema.types[rule.child].name}{place}"
    if target.stage == "stock":
        return f"change of {['health', *schema.resources][target.subject]}"
    return {"carry": "ride", "ending": "outcome"}.get(target.stage, target.stage)


def effect(schema: Schema, target: Target, label: int) -> str:
    """Say what a label means, as a verb phrase about the target's subject."""
    names = [info.name for info in schema.types]
    match target.stage:
        case "ending":
            return {WIN: "is won", LOSS: "is lost"}.get(label, "goes on")
        case "birth":
            return _birth(schema, schema.births[target.subject], label)
        case "stock":
            resource = ["health", *schema.resources][target.subject]
            change = f"{'gains' if label > 0 else 'loses'} {abs(label)}" if label else "keeps its"
            return f"{change} {resource}"
        case "carry":
            return f"is carried by {names[label - 1]}" if label else "is not carried"
    info = schema.types[target.types[0]]
    match target.stage:
        case "fate" if label >= BECOME:
            return f"becomes {names[label - BECOME]}"
        case "fate" if label == VANISH:
            return "dies" if info.role == "avatar" else "vanishes"
        case "fate":
            return "remains"
        case "turn" if label == Turn.TO_FORWARD:
            return f"turns {DIRECTION_WORDS[info.frame][0]}"
        case "turn":
            return _TURNS.get(Turn(label), f"turns {Turn(label).name.lower()}")
        case "push" if label and schema.moves[label].kind == MoveKind.STEP:
            return "moves with the avatar"
    return _move(schema, target, label)


def reward(schema: Schema, rewarded: Reward) -> str:
    """Say which event a reward is for."""
    names = dict(enumerate(info.name for info in schema.types))
    resource = dict(enumerate(["health", *schema.resources])).get(rewarded.other)
    other = names.get(rewarded.other, "the edge")
    phrase = _EVENTS[rewarded.event]
    return phrase.format(subject=names[rewarded.subject], other=other, resource=resource)


def _move(schema: Schema, target: Target, label: int) -> str:
    move, infos = schema.moves[label], [schema.types[index] for index in target.types]
    if move.kind == MoveKind.WRAP:
        return "wraps round to the far edge"
    if move.kind == MoveKind.JUMP:
        return f"jumps onto {schema.types[move.onto].name}"
    steps = {info.step for info in infos}
    step, unit = (steps.pop(), "cell") if len(steps) == 1 else (1.0, "step")
    offset = _offset(move.forward * step, move.side * step, direction_words(schema, target), unit)
    return f"moves {offset}" if offset else "stays"


def _offset(
    forward: float, side: float, words: tuple[str, ...] = _ABSOLUTE, unit: str = "cell"
) -> str:
    """Word a displacement. `words` are for forward, back, the side and the other side."""
    parts = []
    for axis, length in enumerate((forward, side)):
        if length:
            units = unit if abs(length) == 1 else f"{unit}s"
            parts.append(f"{abs(length):.3g} {units} {words[2 * axis + (length < 0)]}")
    return " and ".join(parts)


def _birth(schema: Schema, rule: BirthRule, label: int) -> str:
    child = schema.types[rule.child]
    if not label:
        return "does not appear" if rule.parent == WORLD else f"creates no {child.name}"
    heading = " (heading its way)" if rule.inherits_heading else _heading(child)
    if rule.parent == WORLD:
        return f"appears{heading}"
    return f"creates {child.name}{heading}{_place(rule)}"


def _heading(info: ObjectType) -> str:
    x, y = info.heading
    if info.role != "mover" or info.frame != Frame.HEADING or not math.hypot(x, y):
        return ""
    words = [_ABSOLUTE[2 * axis + (it < 0)] for axis, it in enumerate((x, y)) if it]
    return f" (heading {listed(words, 'and')})"


def _place(rule: BirthRule) -> str:
    if rule.anchor == Anchor.NEW:
        return f" {_offset(*rule.offset) or 'where it is'}"
    return {Anchor.OLD: " where it was", Anchor.AHEAD: " ahead of it"}.get(rule.anchor, "")
