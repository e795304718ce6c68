"""A game's description file, read and checked."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fml_engine.vgdl import parameter_set, py_vgdl
from fml_engine.vgdl.interaction_set import InteractionSet
from fml_engine.vgdl.kernels.codes import NO_TYPE, Termination
from fml_engine.vgdl.kernels.limits import MAX_COUNTERS, MAX_ENDINGS, MAX_RESOURCES
from fml_engine.vgdl.problems import Place, recovering
from fml_engine.vgdl.source import SECTIONS, Line, parse_tree
from fml_engine.vgdl.sprite_set import SpriteSet
from fml_engine.vgdl.values import (
    Form,
    Schema,
    Values,
    choose,
    read_values,
    split_tokens,
    warn_of_unknown,
)

MAX_BLOCK = 1_000
ROOT = {
    "square_size": -1,
    "no_players": 1,
    "no_counters": 0,
    "obs": Form.OPTIONAL_TYPES,
    "key_handler": Form.TEXT,
}
_ENDING = {"win": Form.TRUTH_PER_PLAYER, "limit": 0, "count_score": False}
_SEVERAL = {**dict.fromkeys(("stype1", "stype2", "stype3"), Form.OPTIONAL_TYPE), "min": False}
TERMINATIONS: dict[Termination, Schema] = {
    Termination.SpriteCounter: _ENDING | {"stype": Form.TYPE},
    Termination.SpriteCounterMore: _ENDING | {"stype": Form.TYPE},
    Termination.MultiSpriteCounter: _ENDING | _SEVERAL,
    Termination.MultiSpriteCounterSubTypes: _ENDING | {"stype1": Form.TYPE, "subTypesNum": -1},
    Termination.StopCounter: _ENDING | _SEVERAL,
    Termination.Timeout: _ENDING | {"use_counter": False, "compare": False, "limits": Form.WHOLES},
}


class Legend(NamedTuple):
    """What a character of a level stands for."""

    place: Place
    names: list[str]


@dataclass
class Description:
    place: Place
    settings: Values
    sprites: SpriteSet
    interactions: InteractionSet
    legend: dict[str, Legend]
    endings: list[tuple[Termination, Values]]
    resources: list[int]  # the type held in each slot
    log_entries: int  # entries that reading leaves in the reference's log


def parse_description(path: Path, lines: list[str]) -> Description:
    root = parse_tree(path, py_vgdl.without_wide_tabs(path, lines), py_vgdl.respellings(lines))
    choose(root.place, "kind of game", root.tokens[0], ("BasicGame", "GameSpace"))
    sections = _find_sections(root)
    parameters = _flat(sections.pop(parameter_set.SECTION, None))
    parameter_set.substitute(root, parameter_set.read_parameters(parameters))
    words, given = split_tokens(root, 1)
    _refuse_words(root, words)
    if read_values("", root.place, given, {"no_players": 1}, {})["no_players"] != 1:
        raise root.place.error("only single-player games are supported; give a game for one player")
    sprites = SpriteSet(sections["SpriteSet"], has_routes="obs" in given)
    log_entries = 2 * warn_of_unknown(root.tokens[0], given, ROOT)
    settings = read_values(root.tokens[0], root.place, given, ROOT, sprites.numbers)
    if not (settings["square_size"] == -1 or 1 <= settings["square_size"] <= MAX_BLOCK):
        root.place.refuse(f"square_size is out of range; give 1 to {MAX_BLOCK:,} pixels")
    if not 0 <= settings["no_counters"] <= MAX_COUNTERS:
        root.place.refuse(f"no_counters is out of range; give 0 to {MAX_COUNTERS}")

    interactions = InteractionSet(_flat(sections.get("InteractionSet")), sprites)
    legend = {"w": Legend(root.place, ["wall"]), "A": Legend(root.place, ["avatar"])}
    legend |= _read_legend(_flat(sections.get("LevelMapping")))
    endings: list[tuple[Termination, Values]] = []
    for line in _flat(sections.get("TerminationSet")):
        if len(endings) == MAX_ENDINGS:
            raise line.place.error(f"too many terminations; write at most {MAX_ENDINGS}")
        with recovering():
            name = choose(line.place, "termination", line.tokens[0], Termination.__members__)
            words, given = split_tokens(line, 1)
            _refuse_words(line, words)
            schema = TERMINATIONS[Termination[name]]
            log_entries += warn_of_unknown(name, given, schema)
            values = read_values(name, line.place, given, schema, sprites.numbers)
            endings.append((Termination[name], values))
    resources = _find_resources(root.place, sprites, interactions)
    log_entries += interactions.log_entries
    place = Place(path, root.place.line)
    return Description(
        place, settings, sprites, interactions, legend, endings, resources, log_entries
    )


def _find_sections(root: Line) -> dict[str, Line]:
    known = *SECTIONS, parameter_set.SECTION
    sections: dict[str, Line] = {}
    for line in root.children:
        with recovering():
            name = choose(line.place, "section", line.tokens[0], known)
            if name == parameter_set.SECTION and root.tokens[0] != "GameSpace":
                line.place.refuse(f"{root.tokens[0]} takes no {name}; start with GameSpace")
            if len(line.tokens) > 1:
                line.place.refuse(f"{name} must stand alone; move the rest to the next line")
            first = sections.setdefault(name, line)
            if first is not line:
                line.place.refuse(f"a second {name}; join it to line {first.place.line}")
                first.children += line.children
    if "SpriteSet" not in sections:
        raise root.place.error("the game has no SpriteSet; add one, indented below this line")
    return sections


def _flat(section: Line | None) -> list[Line]:
    lines = []
    for line in section.children if section else []:
        if line.children:
            line.children[0].place.refuse(
                f"only sprites can be nested; indent this like line {line.place.line}"
            )
        lines += [line, *_flat(line)]
    return lines


def _refuse_words(line: Line, words: list[str]) -> None:
    if words:
        line.place.refuse(f"cannot read {words[0]!r}; write key=value, with no spaces")


def _read_legend(lines: list[Line]) -> dict[str, Legend]:
    legend: dict[str, Legend] = {}
    for line in lines:
        character = line.tokens[0]
        if len(character) > 1 or line.tokens[1:2] != [">"]:
            line.place.refuse(
                "cannot read this mapping; "
                "expected C > NAME ..., where C is one character other than #"
            )
            if not line.place.respelling:
                continue
            character, *rest = " ".join(line.tokens).replace(">", " ").split()
            line.tokens = [character, ">", *rest]
        if character in legend and legend[character].names != line.tokens[2:]:
            earlier = legend[character].place.line
            line.place.warn(
                f"{character!r} is also mapped in line {earlier}; this one counts, so delete that"
            )
        legend[character] = Legend(line.place, line.tokens[2:])
    return legend


def _find_resources(place: Place, sprites: SpriteSet, interactions: InteractionSet) -> list[int]:
    found = set()
    for stype in sprites.types:
        ammo = stype.values.get("ammo", ())
        found |= {stype.resource, *(ammo if isinstance(ammo, tuple) else [ammo])}
    for rule in interactions.rules:
        found |= {rule.values.get(key, NO_TYPE) for key in ("resource", "heldResource")}
    resources = sorted(found - {NO_TYPE})
    if len(resources) > MAX_RESOURCES:
        place.refuse(f"the game has {len(resources)} resources; use at most {MAX_RESOURCES}")
    return resources
