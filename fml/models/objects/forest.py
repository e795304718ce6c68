"""Learn a tree for each question from its rows."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fml.models.core.rule_summary import RuleSummary, summarise
from fml.models.core.table import Leaf, Table, Tree, tests_of
from fml.models.objects.certainty import drop_flukes
from fml.models.objects.compiled.codes import UNKNOWN
from fml.models.objects.endings import ending_probes, learn_endings
from fml.models.objects.lessons import Rows
from fml.models.objects.schema import Schema, Target, mask_of
from fml.models.objects.sensors import AHEAD, probe_groups, probes_of
from fml.models.objects.tables import build_table, find_beats, types_entered

Learn = Callable[[Table], Tree]
Revise = Callable[[Schema, Target, Rows], Tree | None]
Watch = Callable[[Target, Table], None]


def probes_to_read(schema: Schema, question: Target) -> list[int]:
    if question.stage == "ending":
        return ending_probes(schema)
    groups = probe_groups(schema, question)
    if question.stage == "push":
        groups += probe_groups(schema, Target("move", question.types))
    return probes_of(groups)


def learn_trees(
    schema: Schema,
    tables: list[Rows],
    wins: Sequence[int],
    learn: Learn,
    revise: Revise | None,
    watch: Watch,
) -> Iterator[tuple[Tree, RuleSummary]]:
    """`wins` are the frames of wins.

    A push is a move first. Good ones teach the move's tree too, and the push's tree learns only
    from those that the move's would allow.
    """
    beats, rows_of = find_beats(tables), dict(zip(schema.questions, tables, strict=True))
    pushable = mask_of(schema.having("pushable"))
    trees: dict[Target, Tree] = {}
    for question, rows in rows_of.items():
        move, push = Target("move", question.types), Target("push", question.types)
        trodden = 0
        if question.stage == "ending":
            yield _accounted(learn_endings(schema, rows), rows)
            continue
        if question == move and push in rows_of:
            good, trodden = rows_of[push].where(rows_of[push].labels > 0), pushable
            good.readings[AHEAD] &= ~pushable  # so that the ground has to decide
            rows = rows.joined(good)
        elif question == push:
            free = rows.chances(trees[move], len(schema.moves))[:, 0] < 1
            rows = rows.where(free | (rows.labels != 0))
            trodden = types_entered(schema, move, rows_of[move])
        if question.stage in ("move", "push", "turn"):
            rows = rows.where(rows.labels != UNKNOWN)
        tree = revise(schema, question, rows) if revise else None
        if tree is None:
            groups = probe_groups(schema, question)
            table = build_table(schema, question, rows, groups, beats, wins, trodden)
            tree = learn(table) if table else [Leaf([0], [1.0], 0)]
            if table:
                watch(question, table)
        drop_flukes(schema, question, tree)
        trees[question] = tree
        yield _accounted(tree, rows)


def _accounted(tree: Tree, rows: Rows) -> tuple[Tree, RuleSummary]:
    probes = sorted({test.feature.raw for test in tests_of(tree) if test.feature.bits})
    seen = {int(probe): int(np.bitwise_or.reduce(rows.readings[probe])) for probe in probes}
    return tree, summarise(tree, rows.holds, rows.labels, rows.thinning, seen)
