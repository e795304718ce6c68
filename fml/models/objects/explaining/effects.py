"""Targets and their effects in words."""

import math

from fml.models.core.explanation import listed
from fml.models.objects.compiled.codes import AVATARS, Anchor, Change, Frame, Stage
from fml.models.objects.explaining.conditions import DIRECTION_WORDS, direction_words
from fml.models.objects.schema import WORLD, BirthRule, Effect, Schema, Target

_ABSOLUTE = DIRECTION_WORDS[Frame.ABSOLUTE]
_IDLE = {
    Stage.MOVE: "stays",
    Stage.EDGE: "does not wrap round",
    Stage.CARRY: "is not moved along",
    Stage.COLLISION: "is not stopped",
    Stage.TURN: "keeps its heading",
    Stage.IMPACT: "keeps its velocity on impact",
    Stage.HEADING: "starts with the heading of its source",
    Stage.FATE: "remains",
    Stage.SCORE: "+0",
    Stage.ENDING: "goes on",
}
_PHRASES = {
    Change.COAST: "moves by its velocity",
    Change.REPEAT: "moves on the way it last went",
    Change.RANDOM: "moves {step} in a random direction",
    Change.TOWARD: "moves {step} towards {goal}",
    Change.AWAY: "moves {step} away from {goal}",
    Change.PATH: "moves {step} on a shortest path to {goal}",
    Change.FOLLOW: "is moved along by what hits it",
    Change.APPROACH: "is stopped just short",
    Change.SNAP: "moves onto the {type}",
    Change.JUMP: "jumps onto {type}",
    Change.WRAP: "wraps round to the far edge",
    Change.BECOME: "becomes {type}",
    Change.WIN: "is won",
    Change.LOSE: "is lost",
}
_HEADINGS = {
    Change.FACE_MOVE: "the way it moved",
    Change.FACE_IMPACT: "the way it was hit",
    Change.COPY_HEADING: "like anything that it touches",
}
_MIRRORS = {(-1, -1): "round", (-1, 1): "back horizontally", (1, -1): "back vertically"}
_TARGET_NAMES = {Stage.CARRY: "push", Stage.HEADING: "first heading", Stage.ENDING: "outcome"}


def actors(schema: Schema, target: Target, among: int = -1) -> list[str]:
    """Name the types that a target is about. `among` is a mask of those that a rule applies to."""
    types = target.types if target.stage == Stage.HEADING else schema.actor_types(target)
    types = tuple(index for index in types if among >> index & 1) or types
    avatars = schema.having("avatar")
    if avatars and set(avatars) <= set(types):
        return ["avatar", *(schema.types[index].name for index in types if index not in avatars)]
    return [schema.types[index].name for index in types]


def subject(schema: Schema, target: Target, among: int = -1) -> str:
    """Name the subject of a target's sentences."""
    if target.stage == Stage.BIRTH and schema.births[target.subject].parent == WORLD:
        return schema.types[schema.births[target.subject].child].name
    if target.stage >= Stage.SCORE:
        return "score" if target.stage == Stage.SCORE else "game"
    return ", ".join(actors(schema, target, among))


def full_name(schema: Schema, target: Target) -> str:
    return f"{subject(schema, target)}: {target_name(schema, target)}"


def target_name(schema: Schema, target: Target) -> str:
    """Name what is predicted about the subject."""
    if target.stage == Stage.BIRTH:
        rule = schema.births[target.subject]
        twins = [it for it in schema.births if (it.parent, it.child) == (rule.parent, rule.child)]
        place = _place(rule) if len(twins) > 1 else ""
        return f"birth of {schema.types[rule.child].name}{place}"
    if target.stage == Stage.RESOURCE:
        return f"change of {['health', *schema.resources][target.subject]}"
    return _TARGET_NAMES.get(target.stage, target.stage.name.lower())


def effect(schema: Schema, target: Target, label: int) -> str:
    """Say what a label means, as a verb phrase about the target's subject."""
    meant = target.effects[label]
    if target.stage == Stage.BIRTH:
        return _birth(schema, schema.births[target.subject], label)
    if target.stage == Stage.RESOURCE:
        name = ["health", *schema.resources][target.subject]
        return _resource(name, meant, schema.custom_levels.get(name))
    if meant.change == Change.NOTHING:
        return _IDLE[target.stage]
    if meant.change == Change.VANISH:
        return "dies" if schema.types[target.types[0]].role == "avatar" else "vanishes"
    if target.stage == Stage.SCORE:
        return f"{meant.x:+g}"
    if meant.change == Change.ACCELERATE:
        return _acceleration(meant) + (" on impact" if target.stage == Stage.IMPACT else "")
    if meant.change == Change.DEFLECT:
        return f"bounces off at up to {math.degrees(meant.x):.0f} degrees on impact"
    if target.stage in (Stage.TURN, Stage.HEADING):
        verb = "turns" if target.stage == Stage.TURN else "starts out heading"
        if meant.change == Change.FACE and not (meant.x or meant.y):
            return "loses its heading" if target.stage == Stage.TURN else "starts without a heading"
        return f"{verb} {_heading(schema, target, meant)}"
    return _phrase(schema, target, meant)


def _phrase(schema: Schema, target: Target, meant: Effect) -> str:
    steps = {schema.types[index].step for index in target.types}
    step, unit = (steps.pop(), "cell") if len(steps) == 1 else (1.0, "step")
    offset = _offset(meant.x * step, meant.y * step, direction_words(schema, target), unit)
    if meant.change == Change.STEP:
        return f"moves {offset}"
    if meant.change == Change.STOP:
        return f"is stopped, and moves {offset}" if offset else "is stopped"
    if meant.change == Change.ALONG:
        return f"moves {_length(meant.x * step, unit)} along its heading"
    name = "the avatar" if meant.type == AVATARS else schema.types[meant.type].name
    goal = name if meant.type == AVATARS else f"the nearest {name}"
    return _PHRASES[meant.change].format(step=_length(step, unit), type=name, goal=goal)


def _heading(schema: Schema, target: Target, meant: Effect) -> str:
    if meant.change == Change.FACE:
        words = [_ABSOLUTE[2 * axis + (it < 0)] for axis, it in enumerate((meant.x, meant.y)) if it]
        return listed(words, "and")
    if meant.change == Change.FACE_FORWARD:
        return direction_words(schema, target)[0]
    if meant.change == Change.MIRROR:
        return _MIRRORS.get((round(meant.kx), round(meant.ky)), "round")
    if meant.change == Change.ROTATE:
        sense = "clockwise" if meant.x > 0 else "anticlockwise"
        return f"{abs(math.degrees(meant.x)):.3g} degrees {sense}"
    return _HEADINGS[meant.change]


def _acceleration(meant: Effect) -> str:
    parts = []
    for factor, axis in ((meant.kx, "horizontally"), (meant.ky, "vertically")):
        parts += [f"bounces {axis}"] if factor < 0 else [f"halts {axis}"] if factor == 0 else []
    if 0 < (kept := max(abs(meant.kx), abs(meant.ky))) < 1:
        parts.append(f"loses {1 - kept:.0%} of its speed")
    if change := _offset(meant.x, meant.y, unit="pixel"):
        parts.append(f"speeds up by {change}")
    return listed(parts, "and") if parts else "keeps its velocity"


def _resource(name: str, meant: Effect, levels: list[float] | None) -> str:
    if meant.change == Change.SET:
        amount = f"{levels[int(meant.x)]:.6g}" if levels else f"{meant.x:.0f}"
        return f"has its {name} set to {amount}"
    if not meant.x:
        return f"keeps its {name}"
    unit = f"level{'s' * (abs(meant.x) > 1)} of " if levels else ""
    return f"{'gains' if meant.x > 0 else 'loses'} {abs(meant.x):.0f} {unit}{name}"


def _length(length: float, unit: str) -> str:
    return f"{abs(length):.3g} {unit if abs(length) == 1 else f'{unit}s'}"


def _offset(
    forward: float, side: float, words: tuple[str, ...] = _ABSOLUTE, unit: str = "cell"
) -> str:
    """Word a displacement. `words` are for forward, back, the side and the other side."""
    lengths = enumerate((forward, side))
    return " and ".join(
        f"{_length(it, unit)} {words[2 * axis + (it < 0)]}" for axis, it in lengths if it
    )


def _birth(schema: Schema, rule: BirthRule, label: int) -> str:
    child = schema.types[rule.child].name
    if rule.parent == WORLD:
        return "appears" if label else "does not appear"
    return f"creates {child}{_place(rule)}" if label else f"creates no {child}"


def _place(rule: BirthRule) -> str:
    if rule.anchor == Anchor.NEW:
        return f" {_offset(*rule.offset) or 'where it is'}"
    return {Anchor.OLD: " where it was", Anchor.AHEAD: " ahead of it"}.get(rule.anchor, "")
