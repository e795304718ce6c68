"""Recognise lines in py-vgdl's dialect, and spell them as GVGAI does.

Nothing is translated for play, since the same rules would play differently in the two. A line's
respelling only replaces the message of a problem that the line has anyway.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fml_engine.contract.errors import closest
from fml_engine.vgdl.problems import Place, Problem, logging_to, recovering
from fml_engine.vgdl.source import SECTIONS, parse_tree

DIALECT = "is py-vgdl's dialect, whose tick differs from GVGAI's"

_SAME, _NEAREST = "GVGAI writes", "GVGAI's nearest is"
_ROOT, _SPRITES, _RULES, _ENDINGS = "BasicGame", "SpriteSet", "InteractionSet", "TerminationSet"
_OTHER_SECTION = "ConditionSet"
_NAMES = re.compile(r"\S\s*|\w[\w\s]*")  # or the character of a mapping

_WORDS = {
    _SPRITES: {
        "VGDLSprite": (_SAME, "Passive"),
        "Immutable": (_SAME, "Immovable"),
        "OrientedSprite": (_SAME, "Passive is_oriented=True orientation=RIGHT"),
        "WalkJumper": (_SAME, "WalkerJumper"),
        "AStarChaser": (_NEAREST, "PathChaser"),
        "InertialAvatar": (_NEAREST, "OrientedAvatar physicstype=CONT"),
        "MarioAvatar": (_NEAREST, "PlatformerAvatar physicstype=CONT gravity=0.5"),
        "AimedFlakAvatar": (_NEAREST, "AimedAvatar"),
        **dict.fromkeys(
            ("RotatingAvatar", "RotatingFlippingAvatar", "NoisyRotatingFlippingAvatar"),
            (_NEAREST, "OrientedAvatar"),
        ),
        "physicstype=GridPhysics": (_SAME, "physicstype=GRID"),
        "physicstype=NoFrictionPhysics": (_SAME, "physicstype=CONT"),
        "physicstype=ContinuousPhysics": (_NEAREST, "physicstype=CONT friction=0.02"),
        "physicstype=GravityPhysics": (_NEAREST, "physicstype=CONT gravity=0.5"),
    },
    _RULES: {
        "killIfTooFast": (_SAME, "killIfFast"),
        "transformToOnLanding": (_NEAREST, "transformTo"),
    },
}
"""By section: classes, effects and values, with what takes their place."""

_KEYS = {
    (_ROOT, "block_size"): "square_size",
    (_ROOT, "frame_rate"): "",
    (_ROOT, "load_save_enabled"): "",
    (_SPRITES, "res_type"): "resource_name",
    (_SPRITES, "strength"): "jump_strength",
    (_SPRITES, "noiseLevel"): "",
    (_SPRITES, "alternate_keys"): "",
    ("WalkJumper", "prob"): "probability",
    ("ErraticMissile", "prob"): "",
    ("MarioAvatar", "airsteering"): "",
    ("killIfSlow", "limitspeed"): "limspeed",
    ("killIfTooFast", "speed"): "limspeed",
    **{(it, "friction"): "" for it in ("wallStop", "wallBounce", "bounceDirection")},
    (_ENDINGS, "bonus"): "",
    (_ENDINGS, "scoreChange"): "",
}
"""By section, class or effect: parameters, with GVGAI's name if it has one."""

_ABSENT = {
    _RULES: {
        "nothing": "GVGAI needs no rule where nothing happens, so delete this line",
        "killIfOtherHasLess": "GVGAI has only killIfHasLess and killIfOtherHasMore, so use those",
        **dict.fromkeys(
            (
                *("conveySprite", "windGust"),
                *("slipForward", "turn", "trigger", "detrigger", "triggerOnLanding"),
                *("reverseFloeIfActivated", "onLadder", "onRope", "platformInteraction"),
            ),
            "GVGAI has no such effect, so delete this line or choose another",
        ),
    },
    _ENDINGS: {
        "ResourceCounter": "GVGAI counts only sprites, so let killIfOtherHasMore remove one",
        "NoveltyTermination": "GVGAI has no such termination, so delete this line",
    },
}
_ALWAYS_PAYING = {"killSprite", "killBoth", "transformTo", "stepBack", "bounceForward"}


@dataclass
class _Entry:
    """A line as py-vgdl reads it, on its way to GVGAI's spelling."""

    number: int
    section: str
    names: list[str]  # before the arrow
    tokens: list[str]  # after it, or all
    found: list[str] = field(default_factory=list)  # what is py-vgdl's in it
    lead: str = _SAME
    advice: str = ""  # in place of a spelling

    @property
    def word(self) -> str:
        return next((it for it in self.tokens if "=" not in it), "")

    @property
    def given(self) -> dict[str, str]:
        return dict(it.split("=", 1) for it in self.tokens if "=" in it)

    @property
    def spelling(self) -> str:
        return self.advice or f"{self.lead} `{self}`"

    def __str__(self) -> str:
        return " ".join([*self.names, ">", *self.tokens] if self.names else self.tokens)


def respellings(lines: list[str]) -> dict[int, str]:
    """Return a message for each line that only py-vgdl reads, by its number."""
    entries = list(_entries(lines))
    rules = [it for it in entries if it.section == _RULES and it.names]
    for entry in entries:
        _respell_tokens(entry)
    for rule in rules:
        if rule.word == "changeScore":
            _respell_score(rule, rules)
    _respell_undefined(entries, rules)
    return {it.number: f"{it.found[0]} {DIALECT}; {it.spelling}" for it in entries if it.found}


def without_wide_tabs(path: Path, lines: list[str]) -> list[str]:
    """Refuse tabs if the lines form a tree only where a tab fills up to eight columns."""
    expanded = [it.expandtabs() for it in lines]
    if expanded == lines or _is_tree(path, lines) or not _is_tree(path, expanded):
        return lines
    for number, line in enumerate(lines, start=1):
        code = line.partition("#")[0]
        margin = code.removesuffix(code.lstrip())
        if code.strip() and "\t" in margin:
            Place(path, number).refuse(
                f"a tab for eight columns {DIALECT}; GVGAI counts it as one, "
                f"so indent this line with {len(margin.expandtabs())} spaces"
            )
    return expanded


def _is_tree(path: Path, lines: list[str]) -> bool:
    log: list[Problem] = []
    with logging_to(log), recovering():
        sections = parse_tree(path, lines).children
        flat = (line for it in sections if it.tokens[0] != _SPRITES for line in it.children)
        return not log and not any(line.children for line in flat)
    return False


def _entries(lines: list[str]) -> Iterator[_Entry]:
    section = _ROOT
    for number, line in enumerate(lines, start=1):
        code = line.partition("#")[0].strip()
        before, arrow, after = code.partition(">")
        if code == _OTHER_SECTION:
            advice = "GVGAI has no such section, so write its conditions as rules"
            yield _Entry(number, code, [], [code], [code], advice=advice)
        if code in (*SECTIONS, "ParameterSet", _OTHER_SECTION):
            section = code
        elif section in (_ROOT, _ENDINGS):
            yield _Entry(number, section, [], code.split())
        elif section in SECTIONS and arrow and _NAMES.fullmatch(before) and ">" not in after:
            found = [] if ">" in code.split() else ["a > without spaces"]
            yield _Entry(number, section, before.split(), after.split(), found)


def _respell_tokens(entry: _Entry) -> None:
    word, given, tokens = entry.word, entry.given, list[str]()
    if advice := _ABSENT.get(entry.section, {}).get(word):
        entry.found, entry.advice = [word], advice
    for token in entry.tokens:
        key, equals, value = token.partition("=")
        renamed = _KEYS.get((word, key), _KEYS.get((entry.section, key))) if equals else None
        if token in _WORDS.get(entry.section, {}):
            lead, text = _WORDS[entry.section][token]
            first, *defaults = text.split()
            tokens += [first, *(it for it in defaults if it.partition("=")[0] not in given)]
            given |= dict(it.split("=") for it in defaults)
        elif renamed is not None:
            lead, token = _SAME if renamed else _NEAREST, f"{key}="
            tokens += [f"{renamed}={value}"] if renamed else []
        elif word == "MultiSpriteCounter" and key == "stype0" and "stype3" not in given:
            lead, token = _SAME, f"{key}="
            tokens.append(f"stype3={value}")
        else:
            tokens.append(token)
            continue
        entry.found.append(token)
        entry.lead = lead if lead == _NEAREST else entry.lead
    entry.tokens = tokens


def _respell_score(rule: _Entry, rules: list[_Entry]) -> None:
    """GVGAI has no effect that only pays. Any rule can pay, also one that changes nothing."""
    payment = f"scoreChange={rule.given.get('value', 'POINTS')}"
    rule.found.insert(0, rule.word)
    rule.tokens = ["increaseSpeedToAll", f"stype={rule.names[0]}", "value=0", payment]
    for other in rules:
        is_free = other.word in _ALWAYS_PAYING and "scoreChange" not in other.given
        if is_free and other.names in (rule.names, rule.names[1::-1] + rule.names[2:]):
            other.tokens.append(payment)
            rule.advice = f"delete this line, and write line {other.number} as `{other}`"
            return


def _respell_undefined(entries: list[_Entry], rules: list[_Entry]) -> None:
    """py-vgdl skips a rule's undefined sprites, and a resource need not be a sprite there.

    Unless other lines show the dialect, a name counts only if nothing suggests a slip: it is like
    no defined name, and only rules have it.
    """
    sprites = (it.names[0] for it in entries if it.section == _SPRITES)
    defined = {"wall", "avatar", "EOS", "TIME", *sprites}
    elsewhere = {token.rpartition("=")[2] for it in entries for token in it.tokens}
    is_dialect = any(it.found for it in entries)
    for rule in rules:
        unknown = [it for it in rule.names if not {it, it.upper()} & defined]
        if not is_dialect and any(it in elsewhere or closest(it, defined) for it in unknown):
            continue
        if unknown and len(rule.names) > 1:
            rule.found.append(f"a rule for the undefined sprite {unknown[0]!r}")
            first, rule.names = rule.names[0], [it for it in rule.names if it not in unknown]
            if first in unknown or len(rule.names) < 2:
                rule.advice = f"GVGAI wants {unknown[0]} in the SpriteSet, or this line deleted"
            if meant := closest(unknown[0], sorted(defined)):
                rule.advice = f"did you mean {meant!r}? Otherwise {rule.spelling}"
        elif is_dialect and (resource := rule.given.get("resource", "wall")) not in defined:
            rule.found.append(f"the undefined resource {resource!r}")
            rule.advice = f"GVGAI wants `{resource} > Resource limit=N` in the SpriteSet"
