"""The InteractionSet section: rules for pairs of sprites, for the edge, and for timers."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from fml_engine.vgdl.effect_table import SIGNATURES, TIMED
from fml_engine.vgdl.kernels.codes import NO_TYPE, Effect
from fml_engine.vgdl.kernels.limits import MAX_PASSES, MAX_PULLS, MAX_RULES
from fml_engine.vgdl.problems import Place, recovering
from fml_engine.vgdl.source import Line
from fml_engine.vgdl.sprite_set import SpriteSet
from fml_engine.vgdl.values import Values, choose, read_values, split_tokens, warn_of_unknown

_BATCH_EFFECTS = (Effect.wallBounce, Effect.wallReverse)
_FAULT_WITHOUT_SPRITE = (Effect.killIfNotUpright, Effect.updateSpawnType, Effect.waterPhysics)


@dataclass
class Interaction:
    number: int
    place: Place
    effect: Effect
    values: Values
    firsts: set[int] = field(default_factory=set)  # types as written, not their families
    seconds: set[int] = field(default_factory=set)
    timed_type: int = NO_TYPE  # of a TIME line
    delayed: bool = False  # is the effect of the `addTimer` rule before it

    @property
    def needs(self) -> str:
        aims_itself = self.effect == Effect.subtractHealthPoints and self.values["stype"] != NO_TYPE
        return "" if aims_itself else SIGNATURES[self.effect].needs

    @property
    def changes(self) -> str:
        if self.effect == Effect.killIfOtherHasMore and not self.values["subtract"]:
            return ""
        return "A" if self.values.get("pixelPerfect") else SIGNATURES[self.effect].changes


class InteractionSet:
    def __init__(self, lines: list[Line], sprites: SpriteSet) -> None:
        self.rules: list[Interaction] = []
        self.pairs: dict[tuple[int, int], list[Interaction]] = {}
        self.timers: list[Interaction] = []
        self.log_entries = 0
        self._sprites = sprites
        self._edge_list: list[int] = []
        self._edge_rules: dict[int, list[Interaction]] = {}
        self._pair_passes = self._edge_passes = self._pulls = 0
        for line in lines:
            with recovering():
                self._add_line(line)

    def edge_passes(self) -> Iterator[tuple[int, Interaction]]:
        """Yield exact types with a rule. A type that has k edge rules runs them all k times."""
        for written in self._edge_list:
            for rule in self._edge_rules[written]:
                if rule.values["enabled"]:
                    yield from ((stype, rule) for stype in self._sprites.types[written].family)

    def created(self) -> Iterator[int]:
        """Yield the types that some rule makes."""
        for rule in self.rules:
            named = (rule.values[key] for key in SIGNATURES[rule.effect].creates)
            yield from (stype for stype in named if stype != NO_TYPE)
            if rule.effect == Effect.transformToRandomChild and rule.values["stype"] != NO_TYPE:
                children = self._sprites.types[rule.values["stype"]].descendants
                yield from (c for c in children if not self._sprites.types[c].descendants)

    def _add_line(self, line: Line) -> None:
        place, arrow = line.place, line.tokens.index(">") if ">" in line.tokens else 0
        if arrow < 2:
            raise place.error(
                "cannot read this rule; "
                "expected FIRST SECOND > effect ..., with spaces around the >"
            )
        names = [n.upper() if n.upper() in ("EOS", "TIME") else n for n in line.tokens[:arrow]]
        for name in names:  # before the effect, whose error ends the line
            if name not in ("EOS", "TIME"):
                with recovering():
                    self._number(place, name)
        rule = self._read_rule(line, arrow + 1, timed="TIME" in names)
        first, *seconds = names
        if "TIME" in names:
            if len(names) > 2:
                raise place.error("a TIME rule takes one sprite; write a line for each")
            rule.timed_type = self._number(place, seconds[0] if first == "TIME" else first)
            rule.firsts.add(rule.timed_type)
            self._check_needs(rule, "A", "a TIME rule")
            if rule.values["enabled"]:
                self.timers.append(rule)
            return
        for second in seconds:
            if "EOS" in (first, second):
                self._add_edge(rule, self._number(place, second if first == "EOS" else first))
            else:
                self._add_pair(rule, self._number(place, first), self._number(place, second))

    def _read_rule(self, line: Line, start: int, timed: bool) -> Interaction:
        place, numbers = line.place, self._sprites.numbers
        words, given = split_tokens(line, start)
        if len(words) != 1:
            raise place.error(f"expected one effect after the >, not {len(words)}; use key=value")
        effects = [Effect[choose(place, "effect", words[0], Effect.__members__)]]
        schema = {**SIGNATURES[effects[0]].schema, **(TIMED if timed else {})}
        if effects[0] == Effect.addTimer:
            effects.append(read_values(words[0], place, given, schema, numbers)["ftype"])
            if effects[1] in (Effect.addTimer, Effect.shieldFrom):
                raise place.error(f"a timer cannot run {effects[1].name}; give another ftype")
            schema = {**SIGNATURES[effects[1]].schema, **schema}
        unknown = warn_of_unknown(words[0], given, schema)
        self.log_entries += 0 if "timer" in schema else unknown
        values = read_values(words[0], place, given, schema, numbers)
        for effect in effects:
            self.rules.append(Interaction(len(self.rules), place, effect, values))
            self._check_values(self.rules[-1])
        if len(effects) == 2:
            self.rules[-1].delayed = True
            self._check_needs(self.rules[-1], "", "a timer")
        return self.rules[-len(effects)]

    def _check_values(self, rule: Interaction) -> None:
        place, values = rule.place, rule.values
        if rule.effect == Effect.pullWithIt:
            self._pulls += 1
        if len(self.rules) > MAX_RULES:
            raise place.error(f"too many rules; write at most {MAX_RULES:,}")
        if self._pulls > MAX_PULLS:
            raise place.error(f"too many pullWithIt rules; write at most {MAX_PULLS}")
        if not 0 <= values["repeat"] <= MAX_PASSES:
            raise place.error(f"repeat is {values['repeat']}; give 0 to {MAX_PASSES:,}")
        if values["inBatch"] and rule.effect not in _BATCH_EFFECTS:
            place.refuse(f"{rule.effect.name} does nothing with inBatch; delete that")
        if values.get("repeating") and values["timer"] < 1:
            place.refuse("this timer would repeat without end; give timer=1 or more")
        for key in ("stypeTo", "stype_other"):
            if key in values and values[key] == values["stype"] != NO_TYPE:
                place.refuse(f"stype and {key} are the same; name two different sprites")

    def _check_needs(self, rule: Interaction, present: str, where: str) -> None:
        if set(rule.needs) <= set(present):
            return
        message = f"{rule.effect.name} needs a sprite that {where} lacks"
        if rule.effect in _FAULT_WITHOUT_SPRITE:
            raise rule.place.error(f"{message}; use it between two sprites")
        rule.place.warn(
            f"{message}; it does nothing there, and 26 such tries end the game, "
            "so use it between two sprites"
        )

    def _number(self, place: Place, name: str) -> int:
        return self._sprites.numbers[choose(place, "sprite", name, self._sprites.numbers)]

    def _add_edge(self, rule: Interaction, stype: int) -> None:
        self._check_needs(rule, "A", "an EOS rule")
        rule.firsts.add(stype)
        self._edge_list.append(stype)
        rules = self._edge_rules.setdefault(stype, [])
        rules.append(rule)
        self._edge_passes += (2 * len(rules) - 1) * len(self._sprites.types[stype].family)
        if self._edge_passes > MAX_PASSES:
            raise rule.place.error(f"EOS rules run over {MAX_PASSES:,} times a tick; write fewer")

    def _add_pair(self, rule: Interaction, first: int, second: int) -> None:
        rule.firsts.add(first)
        rule.seconds.add(second)
        copies = rule.values["repeat"] if rule.values["enabled"] else 0
        self.pairs.setdefault((first, second), []).extend([rule] * copies)
        self._pair_passes += copies
        if self._pair_passes > MAX_PASSES:
            raise rule.place.error(f"pair rules run over {MAX_PASSES:,} times a tick; write fewer")
        if rule.effect in (Effect.collectResource, Effect.collectResourceIfHeld):
            for member in (self._sprites.types[n] for n in self._sprites.types[first].family):
                if member.values.get("is_resource") and member.resource == NO_TYPE:
                    raise rule.place.error(f"{member.name} cannot be collected; make it a Resource")
