"""A game's description as data that can be changed, renamed and written out."""

from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Self

from fml_engine.vgdl.source import Line, parse_tree, read_lines

_DRAWING = ("img", "orientedImg", "color", "autotiling", "randomtiling", "frameRate")
_BUILT_IN = {"wall": "wall > Immovable solid=True", "avatar": "avatar > MovingAvatar"}


@dataclass
class Entry:
    """One line: the types before its `>`, its class, effect or termination, and its parameters."""

    types: list[str]
    word: str
    values: dict[str, str]
    children: list["Entry"] = field(default_factory=list)

    @classmethod
    def parse(cls, text: str) -> Self:
        types, _, rest = text.rpartition(">")
        pairs = [token.partition("=") for token in rest.split()]
        words = [key for key, equals, _ in pairs if not equals]
        values = {key: value for key, equals, value in pairs if equals and key not in _DRAWING}
        return cls(types.split(), words[-1] if words else "", values)

    def lines(self, depth: int, names: dict[str, str]) -> list[str]:
        tokens = [names.get(name, name) for name in self.types] + [">"] * bool(self.types)
        tokens += [self.word] * bool(self.word)
        for key, value in self.values.items():
            items = [it if key == "ftype" else names.get(it, it) for it in value.split(",")]
            tokens.append(f"{key}={','.join(items)}")
        below = [line for child in self.children for line in child.lines(depth + 1, names)]
        return ["    " * depth + " ".join(tokens), *below]


@dataclass
class Script:
    root: Entry
    sprites: list[Entry]
    rules: list[Entry]
    endings: list[Entry]
    legend: dict[str, list[str]]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a description. The built-in types are written out, so that they can be renamed."""
        root = parse_tree(path, read_lines(path))
        sections = {line.tokens[0]: line.children for line in root.children}
        legend = {"w": ["wall"], "A": ["avatar"]}
        legend |= {line.tokens[0]: line.tokens[2:] for line in sections.get("LevelMapping", [])}
        parts = [sections[name] for name in ("SpriteSet", "InteractionSet", "TerminationSet")]
        sprites, rules, endings = ([_entry(line) for line in part] for part in parts)
        script = cls(Entry.parse(" ".join(root.tokens)), sprites, rules, endings, legend)
        defined = {sprite.types[0] for sprite in script.all_sprites()}
        sprites[:0] = [Entry.parse(text) for name, text in _BUILT_IN.items() if name not in defined]
        return script

    def all_sprites(self) -> list[Entry]:
        found = list(self.sprites)
        for sprite in found:
            found += sprite.children
        return found

    def text(self, rng: Random) -> str:
        """Write the description, with a random name for every type."""
        names: dict[str, str] = {}
        for sprite in self.all_sprites():
            while (name := _random_name(rng)) in names.values():
                pass
            names[sprite.types[0]] = name
        lines = self.root.lines(0, names)
        for title, entries in (
            ("SpriteSet", self.sprites),
            ("InteractionSet", self.rules),
            ("TerminationSet", self.endings),
        ):
            lines += [f"    {title}", *(line for it in entries for line in it.lines(2, names))]
        lines.append("    LevelMapping")
        for character, types in self.legend.items():
            lines.append(f"        {character} > {' '.join(names.get(it, it) for it in types)}")
        return "\n".join(lines) + "\n"


def _entry(line: Line) -> Entry:
    entry = Entry.parse(" ".join(line.tokens))
    entry.children = [_entry(child) for child in line.children]
    return entry


def _random_name(rng: Random) -> str:
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3))
