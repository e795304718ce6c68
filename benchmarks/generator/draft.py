"""A game while it is being composed: its types, rules and endings, and what its levels hold."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple, TypeVar

from generator.script import Entry

T = TypeVar("T")
PLAYER, BODY, WALL = "player", "body", "wall"
"""The parent of the avatar's forms, the form that it starts in, and the walls."""
SOLID = "SOLID"
"""Stands in a rule for all the types that block the way."""
DIRECTIONS = ("UP", "DOWN", "LEFT", "RIGHT")


class Placement(NamedTuple):
    type: str
    least: int
    most: int
    where: str  # a key of `boards.REGIONS`
    room: int | None  # None is any room


class Barrier(NamedTuple):
    """A line between two rooms: a wall with a `door`, or a `band`, on which `movers` may travel."""

    door: str = ""
    band: str = ""
    movers: str = ""


class Draft:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.root = Entry.parse("BasicGame")
        self.types: dict[str, Entry] = {}
        self.sprites: list[Entry] = []
        self.blocks: list[tuple[float, list[str]]] = []  # of rules, each with its rank
        self.losses = [f"SpriteCounter stype={PLAYER} limit=0 win=False"]
        self.wins: list[str] = []
        self.timeout = f"Timeout limit={self.pick(300, 300, 400, 500, 500, 600, 1000)} win=False"
        self.placements: list[Placement] = []
        self.barriers: list[Barrier] = []
        self.solids = [WALL]
        self.weapon = ""
        self.terrain = "open"  # or "pillars" or "ledges"
        self.stacked = False  # the rooms lie above each other, not side by side
        self.mirrored = False  # a level may start at either end
        self.bordered = True
        self.ground = WALL  # the type of the lower border
        self._define(WALL, "Immovable solid=True", "")
        self._define(PLAYER, "", "")

    @property
    def room(self) -> int:
        """The last room so far."""
        return len(self.barriers)

    def pick(self, *options: T) -> T:
        return self.rng.choice(options)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def points(self) -> str:
        return f"scoreChange={self.pick(1, 1, 1, 2, 2, 3, 5)}"

    def maybe_points(self) -> str:
        return self.points() if self.chance(0.6) else ""

    def pace(self) -> str:
        """Return the parameters of a speed below the avatar's."""
        if self.chance(0.6):
            return f"speed=1 cooldown={self.pick(2, 3, 4, 5, 6, 8)}"
        return f"speed={self.pick(0.1, 0.2, 0.25, 0.4, 0.5)}"

    def several(self, options: Sequence[T], count: int) -> list[T]:
        """Draw different options. One that is listed twice is twice as likely."""
        return list(dict.fromkeys(self.rng.sample(options, len(options))))[:count]

    def sprite(self, definition: str, parent: str = "") -> str:
        """Define a type, and return its name."""
        return self._define(f"type{len(self.types)}", definition, parent)

    def avatar(self, definition: str, where: str = "any") -> None:
        self._define(BODY, definition, PLAYER)
        self.placements.insert(0, Placement(BODY, 1, 1, where, 0))

    def form(self) -> str:
        """Define another type of avatar that moves like the first."""
        body = self.types[BODY]
        name = self.sprite(body.word, PLAYER)
        self.types[name].values = dict(body.values)
        return name

    def put(
        self, definition: str, least: int, most: int, where: str = "any", room: int | None = None
    ) -> str:
        """Define a type, and place it in every level."""
        return self.place(self.sprite(definition), least, most, where, room)

    def place(
        self, name: str, least: int, most: int, where: str = "any", room: int | None = None
    ) -> str:
        self.placements.append(Placement(name, least, most, where, room))
        return name

    def rules(self, *lines: str, first: bool = False) -> None:
        """Add rules that keep their order. Among the others they stand anywhere, or `first`."""
        self.blocks.append((self.rng.random() - first, list(lines)))

    def give_health(self) -> None:
        health = self.pick(2, 3, 4, 5)
        values = {"healthPoints": str(health), "limitHealthPoints": str(health + 3)}
        self.types[PLAYER].values = values | self.types[PLAYER].values

    def harmful(self, name: str, lasting: bool = False) -> None:
        """Let a type kill or wound the avatar. One that is not `lasting` may be spent by that."""
        penalty = self.pick("", "scoreChange=-1", "scoreChange=-1", "scoreChange=-2")
        if self.chance(0.65):
            self.rules(f"{PLAYER} {name} > killSprite {penalty}")
            return
        self.give_health()
        spent = [f"{name} {PLAYER} > killSprite"] * (not lasting and self.chance(0.6))
        wound = f"subtractHealthPoints value={self.pick(1, 1, 2)} {penalty}"
        self.rules(f"{PLAYER} {name} > {wound}", *spent)

    def vulnerable(self, name: str) -> None:
        """Let the avatar's weapon, if it has one, destroy a type."""
        if not self.weapon:
            return
        hit, way = f"{name} {self.weapon} >", self.rng.random()
        if way < 0.2:
            self.types[name].values["healthPoints"] = str(self.pick(2, 3))
            wound = f"subtractHealthPoints scoreChangeIfKilled={self.pick(1, 2)}"
            self.rules(f"{hit} {wound}", f"{self.weapon} {name} > killSprite")
        elif way < 0.35:
            remains = self.sprite(self.pick("Immovable", "Flicker limit=15"))
            self.rules(f"{hit} transformTo stype={remains} killSecond=True {self.points()}")
            self.rules(f"{remains} {PLAYER} > killSprite {self.maybe_points()}")
        else:
            self.rules(f"{hit} {self.pick('killSprite', 'killBoth')} {self.points()}")

    def win_without(self, *names: str) -> None:
        """End in a win when no sprite of these types is left."""
        if len(names) == 1:
            self.wins.append(f"SpriteCounter stype={names[0]} limit=0 win=True")
        else:
            listed = " ".join(f"stype{i}={name}" for i, name in enumerate(names, start=1))
            self.wins.append(f"MultiSpriteCounter {listed} limit=0 win=True")

    def _define(self, name: str, definition: str, parent: str) -> str:
        self.types[name] = Entry.parse(f"{name} > {definition}")
        (self.types[parent].children if parent else self.sprites).append(self.types[name])
        return name
