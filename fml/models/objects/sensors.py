"""Which probes each question may use. Of groups that do equally well, the earlier is taken."""

from fml.models.objects.compiled.codes import (
    ANY_AVATAR,
    BACK,
    FORWARD,
    HEALTH,
    NOWHERE,
    OTHER_SIDE,
    SIDE,
    Frame,
    Probe,
)
from fml.models.objects.published import OFFSETS, POSITIONS
from fml.models.objects.schema import WORLD, Question, Schema

AROUND = [Probe.NEIGHBOURS | way << 8 for way in (FORWARD, BACK, SIDE, OTHER_SIDE)]
AHEAD = AROUND[0]
NEARBY = Probe.NEIGHBOURS | NOWHERE << 8
WHICH_DIRECTION = Probe.ACTION | 1 << 8  # without the argument, all directions read alike
SHOTS_PRESENT = Probe.PRESENT | 63 << 8  # another argument is one more than the only type to read
IN_THE_WAY = (Probe.NEIGHBOURS, Probe.BEYOND, Probe.BEYOND_ROW)
_STEPS = (1, 0), (-1, 0), (0, 1), (0, -1)  # of `AROUND`, without a heading
_MAX_TARGETS = 24
_ROW, _COLUMN = POSITIONS[3], POSITIONS[2]

Groups = list[list[int]]


def probe_groups(schema: Schema, question: Question) -> Groups:
    """Return the probes that a question always gets, then groups that it gets if they pay."""
    own = [Probe.STOCK | 1 + schema.resources.index(name) << 8 for name in schema.own]
    return _usual_groups(schema, question) + [[probe] for probe in own]


def _usual_groups(schema: Schema, question: Question) -> Groups:
    stocks = [Probe.STOCK | stock << 8 for stock in range(1 + len(schema.resources))]
    role = schema.types[question.types[0]].role if question.types else None
    times: Groups = [[Probe.AGE], [Probe.TICK], [Probe.IDLE]]
    if schema.flat:
        history = [Probe.LAST_MOVE, Probe.IDLE]
        offsets = OFFSETS * (role != "avatar")
        return [[*POSITIONS, *history, *AROUND, Probe.ACTION, WHICH_DIRECTION, *offsets]]
    if question.stage == "carry":
        return [[Probe.TOUCHING], [Probe.TYPE], [Probe.HERE]]
    if question.stage == "push":
        optional: Groups = [[Probe.BEYOND_ROW], [Probe.TYPE], [Probe.IDLE], stocks]
        return [[Probe.FACING, Probe.BEYOND], [AHEAD], *optional]
    if question.stage == "move" and role == "avatar":
        always: list[int] = [Probe.ACTION, Probe.FACING, AHEAD]
        optional = [[Probe.TYPE], stocks, [Probe.HERE], [WHICH_DIRECTION], [Probe.HEADING]]
        unseen_bounds: Groups = [[WHICH_DIRECTION, _ROW], [WHICH_DIRECTION, _COLUMN]]
        return [always, *optional, *times, [Probe.LAST_MOVE, Probe.RUN], AROUND, *unseen_bounds]
    if question.stage == "move" and role == "pushable":
        return [[], [AHEAD], [Probe.TYPE], [Probe.AVATAR_TYPE], [Probe.HERE]]
    if question.stage == "move":
        return _mover_groups(schema, question)
    if question.stage == "turn" and role == "pushable":
        return [[Probe.MOVED, Probe.FACING, Probe.BUMPED], [Probe.TOUCHING]]
    if question.stage == "turn":
        always = [Probe.MOVED, Probe.ACTION, Probe.FACING] if role == "avatar" else [Probe.MOVED]
        return [always, [Probe.TOUCHING], [AHEAD], [Probe.TYPE], [Probe.HEADING], *times]
    if question.stage == "birth":
        rule = schema.births[question.subject]
        if rule.parent == WORLD:
            return [[Probe.TICK], [Probe.BORN_SO_FAR | rule.child << 8], [Probe.PRESENT]]
        always = [Probe.ACTION] * (schema.types[rule.parent].role == "avatar")
        optional = [[Probe.TOUCHING], [Probe.PRESENT | rule.child + 1 << 8], [Probe.MOVED], stocks]
        optional += [
            [AROUND[way]] for way, step in enumerate(_STEPS) if way and step == rule.offset
        ]
        return [always, *optional, [AHEAD], [Probe.BUMPED], [Probe.FACING], *times]
    if question.stage == "fate":
        optional = [[Probe.BUMPED], [Probe.TYPE], [Probe.AVATAR_TYPE], stocks, [Probe.MOVED]]
        aimed: list[int] = [Probe.BUMPED, Probe.ACTION, SHOTS_PRESENT]
        afar: Groups = [[Probe.REACHED], [Probe.STRUCK], [Probe.PRESENT]]
        last: list[int] = [Probe.BUMPED, AHEAD] if role == "pushable" else [Probe.HEADING]
        children = {rule.child for rule in schema.births if rule.parent in question.types}
        optional += [[Probe.BORN_SO_FAR | child << 8] for child in sorted(children)]
        optional += [[WHICH_DIRECTION]] * (role == "avatar")
        optional += [[NEARBY]] * (role == "still" and schema.types[question.types[0]].active)
        return [[Probe.TOUCHING], *optional, [Probe.BLOCKED], aimed, *afar, last, *times]
    optional = [[stocks[question.subject]], [Probe.BUMPED], [Probe.BORN], [Probe.ACTION], stocks]
    if question.subject == HEALTH:
        return [[Probe.TOUCHING], [Probe.GONE], *optional, [Probe.TICK], [Probe.TYPE]]
    return [[Probe.GONE], [Probe.TOUCHING], *optional, [Probe.TICK], [Probe.TYPE]]


def _mover_groups(schema: Schema, question: Question) -> Groups:
    first = schema.types[question.types[0]]
    groups: Groups = [[], [Probe.TYPE], [AHEAD], [Probe.AGE], [Probe.IDLE], AROUND]
    groups += [[Probe.LAST_MOVE], [Probe.RUN], [Probe.HERE], [Probe.HEADING], [Probe.TICK]]
    if first.category == "npc" and first.frame == Frame.ABSOLUTE:
        others = [
            t for t, kind in enumerate(schema.types) if kind.role not in ("scenery", "avatar")
        ]
        groups += [[Probe.TOWARD | target << 8] for target in [ANY_AVATAR, *others[:_MAX_TARGETS]]]
        groups += [[_ROW]]
    return groups


def probes_of(groups: Groups) -> list[int]:
    return list(dict.fromkeys(probe for group in groups for probe in group))


def free_move_groups(schema: Schema, question: Question) -> Groups:
    """Without what is in the way: survivors never enter what kills, as if it were a wall."""
    blind = [
        [probe for probe in group if probe & 255 not in (*IN_THE_WAY, Probe.HERE, Probe.POSITION)]
        for group in probe_groups(schema, question)
    ]
    return [blind[0], *filter(None, blind[1:])]
