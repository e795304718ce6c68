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
    RawFeature,
)
from fml.models.objects.published import OFFSETS, POSITIONS
from fml.models.objects.schema import WORLD, Schema, Target

AROUND = [RawFeature.NEIGHBOURS | way << 8 for way in (FORWARD, BACK, SIDE, OTHER_SIDE)]
AHEAD = AROUND[0]
NEARBY = RawFeature.NEIGHBOURS | NOWHERE << 8
WHICH_DIRECTION = RawFeature.ACTION | 1 << 8  # without the argument, all directions read alike
SHOTS_PRESENT = (
    RawFeature.PRESENT | 63 << 8
)  # another argument is one more than the only type to read
IN_THE_WAY = (RawFeature.NEIGHBOURS, RawFeature.BEYOND, RawFeature.BEYOND_ROW)
_STEPS = (1, 0), (-1, 0), (0, 1), (0, -1)  # of `AROUND`, without a heading
_MAX_TARGETS = 24
_ROW, _COLUMN = POSITIONS[3], POSITIONS[2]

Groups = list[list[int]]


def probe_groups(schema: Schema, question: Target) -> Groups:
    """Return the probes that a question always gets, then groups that it gets if they pay."""
    own = [RawFeature.STOCK | 1 + schema.resources.index(name) << 8 for name in schema.own]
    return _usual_groups(schema, question) + [[probe] for probe in own]


def _usual_groups(schema: Schema, question: Target) -> Groups:
    stocks = [RawFeature.STOCK | stock << 8 for stock in range(1 + len(schema.resources))]
    role = schema.types[question.types[0]].role if question.types else None
    times: Groups = [[RawFeature.AGE], [RawFeature.TICK], [RawFeature.IDLE]]
    if schema.flat:
        history = [RawFeature.LAST_MOVE, RawFeature.IDLE]
        offsets = OFFSETS * (role != "avatar")
        return [[*POSITIONS, *history, *AROUND, RawFeature.ACTION, WHICH_DIRECTION, *offsets]]
    if question.stage == "carry":
        return [[RawFeature.TOUCHING], [RawFeature.TYPE], [RawFeature.HERE]]
    if question.stage == "push":
        optional: Groups = [[RawFeature.BEYOND_ROW], [RawFeature.TYPE], [RawFeature.IDLE], stocks]
        return [[RawFeature.FACING, RawFeature.BEYOND], [AHEAD], *optional]
    if question.stage == "move" and role == "avatar":
        always: list[int] = [RawFeature.ACTION, RawFeature.FACING, AHEAD]
        optional = [
            [RawFeature.TYPE],
            stocks,
            [RawFeature.HERE],
            [WHICH_DIRECTION],
            [RawFeature.HEADING],
        ]
        unseen_bounds: Groups = [[WHICH_DIRECTION, _ROW], [WHICH_DIRECTION, _COLUMN]]
        return [
            always,
            *optional,
            *times,
            [RawFeature.LAST_MOVE, RawFeature.RUN],
            AROUND,
            *unseen_bounds,
        ]
    if question.stage == "move" and role == "pushable":
        return [[], [AHEAD], [RawFeature.TYPE], [RawFeature.AVATAR_TYPE], [RawFeature.HERE]]
    if question.stage == "move":
        return _mover_groups(schema, question)
    if question.stage == "turn" and role == "pushable":
        return [[RawFeature.MOVED, RawFeature.FACING, RawFeature.BUMPED], [RawFeature.TOUCHING]]
    if question.stage == "turn":
        always = (
            [RawFeature.MOVED, RawFeature.ACTION, RawFeature.FACING]
            if role == "avatar"
            else [RawFeature.MOVED]
        )
        return [
            always,
            [RawFeature.TOUCHING],
            [AHEAD],
            [RawFeature.TYPE],
            [RawFeature.HEADING],
            *times,
        ]
    if question.stage == "birth":
        rule = schema.births[question.subject]
        if rule.parent == WORLD:
            return [
                [RawFeature.TICK],
                [RawFeature.BORN_SO_FAR | rule.child << 8],
                [RawFeature.PRESENT],
            ]
        always = [RawFeature.ACTION] * (schema.types[rule.parent].role == "avatar")
        optional = [
            [RawFeature.TOUCHING],
            [RawFeature.PRESENT | rule.child + 1 << 8],
            [RawFeature.MOVED],
            stocks,
        ]
        optional += [
            [AROUND[way]] for way, step in enumerate(_STEPS) if way and step == rule.offset
        ]
        return [always, *optional, [AHEAD], [RawFeature.BUMPED], [RawFeature.FACING], *times]
    if question.stage == "fate":
        optional = [
            [RawFeature.BUMPED],
            [RawFeature.TYPE],
            [RawFeature.AVATAR_TYPE],
            stocks,
            [RawFeature.MOVED],
        ]
        aimed: list[int] = [RawFeature.BUMPED, RawFeature.ACTION, SHOTS_PRESENT]
        afar: Groups = [[RawFeature.REACHED], [RawFeature.STRUCK], [RawFeature.PRESENT]]
        last: list[int] = [RawFeature.BUMPED, AHEAD] if role == "pushable" else [RawFeature.HEADING]
        children = {rule.child for rule in schema.births if rule.parent in question.types}
        optional += [[RawFeature.BORN_SO_FAR | child << 8] for child in sorted(children)]
        optional += [[WHICH_DIRECTION]] * (role == "avatar")
        optional += [[NEARBY]] * (role == "still" and schema.types[question.types[0]].active)
        return [[RawFeature.TOUCHING], *optional, [RawFeature.BLOCKED], aimed, *afar, last, *times]
    optional = [
        [stocks[question.subject]],
        [RawFeature.BUMPED],
        [RawFeature.BORN],
        [RawFeature.ACTION],
        stocks,
    ]
    if question.subject == HEALTH:
        return [
            [RawFeature.TOUCHING],
            [RawFeature.GONE],
            *optional,
            [RawFeature.TICK],
            [RawFeature.TYPE],
        ]
    return [
        [RawFeature.GONE],
        [RawFeature.TOUCHING],
        *optional,
        [RawFeature.TICK],
        [RawFeature.TYPE],
    ]


def _mover_groups(schema: Schema, question: Target) -> Groups:
    first = schema.types[question.types[0]]
    groups: Groups = [[], [RawFeature.TYPE], [AHEAD], [RawFeature.AGE], [RawFeature.IDLE], AROUND]
    groups += [
        [RawFeature.LAST_MOVE],
        [RawFeature.RUN],
        [RawFeature.HERE],
        [RawFeature.HEADING],
        [RawFeature.TICK],
    ]
    if first.category == "npc" and first.frame == Frame.ABSOLUTE:
        others = [
            t for t, kind in enumerate(schema.types) if kind.role not in ("scenery", "avatar")
        ]
        groups += [
            [RawFeature.TOWARD | target << 8] for target in [ANY_AVATAR, *others[:_MAX_TARGETS]]
        ]
        groups += [[_ROW]]
    return groups


def probes_of(groups: Groups) -> list[int]:
    return list(dict.fromkeys(probe for group in groups for probe in group))


def free_move_groups(schema: Schema, question: Target) -> Groups:
    """Without what is in the way: survivors never enter what kills, as if it were a wall."""
    blind = [
        [
            probe
            for probe in group
            if probe & 255 not in (*IN_THE_WAY, RawFeature.HERE, RawFeature.POSITION)
        ]
        for group in probe_groups(schema, question)
    ]
    return [blind[0], *filter(None, blind[1:])]
