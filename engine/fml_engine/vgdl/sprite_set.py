"""The SpriteSet section: a tree of types that inherit from each other."""

from dataclasses import dataclass, field

from fml_engine.contract.errors import InputError
from fml_engine.vgdl.classes import CLASSES, SpriteClass
from fml_engine.vgdl.kernels.codes import NO_TYPE, WALL, Behaviour
from fml_engine.vgdl.kernels.limits import MAX_TYPES
from fml_engine.vgdl.problems import Place, logging_to, recovering
from fml_engine.vgdl.source import Line
from fml_engine.vgdl.values import DIRECTIONS, Given, Values, choose, read_values, split_tokens

MAX_SIZE_FACTOR = 100
_BUILT_IN = ("wall > Immovable color=DARKGRAY solid=True", "avatar > MovingAvatar")
_PATH_FINDERS = (Behaviour.PATH_CHASER, Behaviour.LOCKING_CHASER)


@dataclass
class SpriteType:
    name: str
    number: int
    place: Place
    class_name: str  # after inheritance
    class_place: Place  # where that is written
    given: dict[str, Given]  # likewise
    singleton: bool
    chain: list[int]  # ancestors, outermost first, then itself
    descendants: list[int] = field(default_factory=list)
    values: Values = field(default_factory=dict)  # empty if there is a problem
    problem: InputError | None = None  # why no sprite of this type can be made

    @property
    def family(self) -> list[int]:
        return list(dict.fromkeys(self.chain + self.descendants))

    @property
    def sprite_class(self) -> SpriteClass:
        return CLASSES[self.class_name]

    @property
    def is_avatar(self) -> bool:
        return not self.problem and self.sprite_class.is_avatar

    @property
    def referred(self) -> tuple[int, ...]:
        """The types that it makes, chases or leads to."""
        if self.problem or not self.sprite_class.refers_to:
            return ()
        value = self.values[self.sprite_class.refers_to]
        return value if isinstance(value, tuple) else (WALL if value == NO_TYPE else value,)

    @property
    def created(self) -> tuple[int, ...]:
        return self.referred if not self.problem and self.sprite_class.creates else ()

    @property
    def resource(self) -> int:
        """The type under which it is held once collected, or NO_TYPE."""
        if "resource_name" not in self.values or not self.values["is_resource"]:
            return NO_TYPE
        named: int = self.values["resource_name"]
        return self.number if named == NO_TYPE else named


class SpriteSet:
    """`types` by number, `numbers` by name, and the drawing `order`."""

    def __init__(self, section: Line, has_routes: bool) -> None:
        self._place, self._has_routes = section.place, has_routes
        self.numbers: dict[str, int] = {}
        self.order: list[int] = []
        self._types: dict[int, SpriteType] = {}
        for text in _BUILT_IN:
            self._define(Line(section.place, 0, text.split()), [], None, {})
        for line in section.children:
            self._define(line, [], None, {})
        self._move_last(self.numbers["avatar"])
        self.types = list(self._types.values())
        for stype in self.types:
            try:
                with logging_to(None):
                    self._read_values(stype)
            except InputError as problem:
                stype.values, stype.problem = {}, problem

    def require(self, stype: SpriteType) -> None:
        """Refuse a broken type. Checking logs all its problems, and reads on with a stand-in."""
        if stype.problem:
            stype.problem = None
            self._read_values(stype)

    def _define(
        self,
        line: Line,
        ancestors: list[SpriteType],
        inherited: Given | None,
        given: dict[str, Given],
    ) -> None:
        name, place = line.tokens[0], line.place
        if line.tokens[1:2] != [">"] or "=" in name:
            place.refuse(
                "cannot read this sprite; "
                "expected NAME > Class key=value ..., with spaces around the >"
            )
            name, *rest = " ".join(line.tokens).replace(">", " ").split() or [name]
            line.tokens = [name, ">", *rest]
        if name.upper() in ("EOS", "TIME"):
            place.refuse(f"{name!r} has a meaning in rules; give the sprite another name")
        words, declared = split_tokens(line, 2)
        if len(words) > 1:
            place.refuse(f"{words[0]!r} and {words[1]!r} both stand for the class; keep one")
        written = Given(words[0], place) if words else None
        if written and inherited and written.text != inherited.text and not line.children:
            place.warn(f"{name} is {inherited.text} like its parent, not {words[0]}; move it out")
        number = self.numbers.setdefault(name, len(self.numbers))
        if number == MAX_TYPES:
            raise place.error(f"too many sprite types; define at most {MAX_TYPES}")
        earlier = self._types.get(number)
        if earlier and earlier.place != self._place:
            place.warn(
                f"{name} is also defined in line {earlier.place.line}; "
                "this one counts, so delete that"
            )
        switch = read_values(name, place, declared, {"singleton": False}, {})
        chain = [*(ancestor.number for ancestor in ancestors), number]
        given = given | declared
        class_name, class_place = inherited or written or Given("", place)
        stype = SpriteType(
            name, number, place, class_name, class_place, given, switch["singleton"], chain
        )
        self._types[number] = stype
        for ancestor in ancestors:
            ancestor.descendants.append(number)
        if not line.children:
            self._move_last(number)
        for child in line.children:
            self._define(child, [*ancestors, stype], written or inherited, given)

    def _move_last(self, number: int) -> None:
        self.order = [other for other in self.order if other != number] + [number]

    def _read_values(self, stype: SpriteType) -> None:
        name, place = stype.name, stype.place
        self._resolve_class(stype)
        sprite_class = stype.sprite_class
        values = read_values(name, place, stype.given, sprite_class.schema, self.numbers)
        stype.values = values
        if "is_avatar" in stype.given:
            place.refuse("is_avatar is not supported; use an avatar class")
        if not all(0 <= values[key] <= MAX_SIZE_FACTOR for key in ("wMult", "hMult")):
            place.refuse(f"{name} has no usable size; give 0 to {MAX_SIZE_FACTOR} cells")
        if values["physicstype"] and values["mass"] == 0:
            place.refuse(f"{name} has mass=0, which forces are divided by; give more")
        if values.get("facing_dir") == DIRECTIONS["NIL"]:
            place.refuse("facing_dir=NIL is not supported; give LEFT or RIGHT")
        if sprite_class.behaviour in _PATH_FINDERS and not self._has_routes:
            place.refuse(f"{name} finds paths; name the obstacles, as in BasicGame obs=wall")
        if stype.number in stype.created and not sprite_class.is_avatar:
            place.refuse(f"{name} makes sprites of its own type; let it make another type")

    def _resolve_class(self, stype: SpriteType) -> None:
        name, place = stype.name, stype.place
        with recovering():
            if not stype.class_name:
                raise place.error(f"{name} has no class; write one, as in {name} > Immovable")
            stype.class_name = choose(stype.class_place, "class", stype.class_name, CLASSES)
            return
        stype.class_name = "Passive"
        stype.given = {k: v for k, v in stype.given.items() if k in stype.sprite_class.schema}
