"""Questions, their answers and rewards in words."""

import math

from fml.models.core.explanation import listed
from fml.models.objects.compiled.codes import BECOME, VANISH, Anchor, Event, Frame, Gait, Turn
from fml.models.objects.explaining.conditions import WAYS, askers, ways_of
from fml.models.objects.schema import WORLD, BirthRule, ObjectType, Reward, Schema, Target
from fml_engine.contract.compiled.header import LOSS, WIN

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
    Event.STOCK_ROSE: "the avatar gains {stock}",
    Event.STOCK_FELL: "the avatar loses {stock}",
}


def subject(schema: Schema, question: Target, among: int = -1) -> str:
    """Name what a question is about. `among` is a mask of the types that may ask it."""
    if question.stage == "birth" and schema.births[question.subject].parent == WORLD:
        return schema.types[schema.births[question.subject].child].name
    if question.stage == "ending":
        return "game"
    types = askers(schema, question)
    types = tuple(index for index in types if among >> index & 1) or types
    if question.stage == "push":
        types = schema.having("pushable")
    elif types == schema.having("avatar"):
        return "avatar"
    return ", ".join(schema.types[index].name for index in types)


def target(schema: Schema, question: Target) -> str:
    """Name what is predicted about the subject."""
    if question.stage == "birth":
        rule = schema.births[question.subject]
        twins = [it for it in schema.births if (it.parent, it.child) == (rule.parent, rule.child)]
        place = _place(rule) if len(twins) > 1 else ""
        return f"birth of {schema.types[rule.child].name}{place}"
    if question.stage == "stock":
        return f"change of {['health', *schema.resources][question.subject]}"
    return {"carry": "ride", "ending": "outcome"}.get(question.stage, question.stage)


def effect(schema: Schema, question: Target, label: int) -> str:
    names = [kind.name for kind in schema.types]
    match question.stage:
        case "ending":
            return {WIN: "is won", LOSS: "is lost"}.get(label, "goes on")
        case "birth":
            return _birth(schema, schema.births[question.subject], label)
        case "stock":
            stock = ["health", *schema.resources][question.subject]
            change = f"{'gains' if label > 0 else 'loses'} {abs(label)}" if label else "keeps its"
            return f"{change} {stock}"
        case "carry":
            return f"is carried by {names[label - 1]}" if label else "is not carried"
    kind = schema.types[question.types[0]]
    match question.stage:
        case "fate" if label >= BECOME:
            return f"becomes {names[label - BECOME]}"
        case "fate" if label == VANISH:
            return "dies" if kind.role == "avatar" else "vanishes"
        case "fate":
            return "remains"
        case "turn" if label == Turn.TO_FORWARD:
            return f"turns {WAYS[kind.frame][0]}"
        case "turn":
            return _TURNS.get(Turn(label), f"turns {Turn(label).name.lower()}")
        case "push" if label and schema.moves[label].gait == Gait.STEP:
            return "moves with the avatar"
    return _move(schema, question, label)


def reward(schema: Schema, it: Reward) -> str:
    names = dict(enumerate(kind.name for kind in schema.types))
    stock = dict(enumerate(["health", *schema.resources])).get(it.other)
    other = names.get(it.other, "the edge")
    return _EVENTS[it.event].format(subject=names[it.subject], other=other, stock=stock)


def _move(schema: Schema, question: Target, label: int) -> str:
    move, kinds = schema.moves[label], [schema.types[index] for index in question.types]
    if move.gait == Gait.WRAP:
        return "wraps round to the far edge"
    if move.gait == Gait.JUMP:
        return f"jumps onto {schema.types[move.target].name}"
    steps = {kind.step for kind in kinds}
    step, unit = (steps.pop(), "cell") if len(steps) == 1 else (1.0, "step")
    way = _offset(move.forward * step, move.side * step, ways_of(schema, question), unit)
    return f"moves {way}" if way else "stays"


def _offset(
    forward: float, side: float, ways: tuple[str, ...] = WAYS[Frame.ABSOLUTE], unit: str = "cell"
) -> str:
    parts = [
        f"{abs(length):.3g} {unit}{'s' * (abs(length) != 1)} {ways[2 * axis + (length < 0)]}"
        for axis, length in enumerate((forward, side))
        if length
    ]
    return " and ".join(parts)


def _birth(schema: Schema, rule: BirthRule, label: int) -> str:
    child = schema.types[rule.child]
    if not label:
        return "does not appear" if rule.parent == WORLD else f"creates no {child.name}"
    heading = " (heading its way)" if rule.inherits_heading else _heading(child)
    if rule.parent == WORLD:
        return f"appears{heading}"
    return f"creates {child.name}{heading}{_place(rule)}"


def _heading(kind: ObjectType) -> str:
    x, y = kind.heading
    if kind.role != "mover" or kind.frame != Frame.HEADING or not math.hypot(x, y):
        return ""
    ways = [WAYS[Frame.ABSOLUTE][2 * axis + (it < 0)] for axis, it in enumerate((x, y)) if it]
    return f" (heading {listed(ways, 'and')})"


def _place(rule: BirthRule) -> str:
    if rule.anchor == Anchor.NEW:
        return f" {_offset(*rule.offset) or 'where it is'}"
    return {Anchor.OLD: " where it was", Anchor.AHEAD: " ahead of it"}.get(rule.anchor, "")
