"""Learn a tree for each target of a training set, and restate it as a rule summary."""

from collections.abc import Callable, Iterator

from fml.models.core.protocols import Learner, Progress
from fml.models.core.rule_summary import RuleSummary, summarise
from fml.models.core.table import Leaf, Split, Table, Tree, tests_of
from fml.models.objects.compiled.codes import RawFeature
from fml.models.objects.determinism import determinise, prune_rare_outcomes
from fml.models.objects.endings import learn_endings
from fml.models.objects.feature_groups import AHEAD, feature_groups
from fml.models.objects.masks import mask_of, union_of
from fml.models.objects.replay import TargetData
from fml.models.objects.schema import Schema, Target
from fml.models.objects.tables import build_table, find_shared_clocks, types_entered
from fml.models.objects.training_set import TrainingSet

Revise = Callable[[Schema, Target, TargetData], Tree | None]
"""Returns an updated tree of an earlier fit, or None if a new one must be learned."""
Watch = Callable[[Target, Table], None]
"""Is shown each table that a tree is learned from."""


def train(
    training_set: TrainingSet,
    learn: Learner,
    revise: Revise | None,
    progress: Progress,
    watch: Watch,
) -> tuple[Schema, list[Tree]]:
    """Return the training set's schema, which is completed in place, and a tree for each target."""
    schema, trees = training_set.schema, list[Tree]()
    for tree, rows in _learn_trees(training_set, learn, revise, watch):
        trees.append(tree)
        schema.summaries.append(_summary(tree, rows))
        progress(len(trees), len(schema.targets))
    determinise(training_set.tracks, trees)
    _drop_unread_bumps(schema, trees)
    return schema, trees


def _learn_trees(
    training_set: TrainingSet, learn: Learner, revise: Revise | None, watch: Watch
) -> Iterator[tuple[Tree, TargetData]]:
    """Yield each target's tree, with the rows that it was learned from.

    A push is a move first. So successful pushes also train the move's tree, and the push's tree
    learns only from those that the move's tree would allow.
    """
    tracks, schema, _, target_data = training_set
    last_frames = tracks.first_frames[1:] - 1
    wins = [last_frames[n] for n, episode in enumerate(tracks.episodes) if episode.outcome == "win"]
    shared_clocks = find_shared_clocks(target_data)
    rows_of = dict(zip(schema.targets, target_data, strict=True))
    pushable = mask_of(schema.having("pushable"))
    trees: dict[Target, Tree] = {}
    for target, rows in rows_of.items():
        move, push = Target("move", target.types), Target("push", target.types)
        passable = 0
        if target.stage == "ending":
            yield learn_endings(schema, rows), rows
            continue
        if target == move and push in rows_of:
            successes, passable = rows_of[push].where(rows_of[push].labels > 0), pushable
            successes.raw_values[AHEAD] &= ~pushable  # so that the ground has to decide
            rows = rows.joined(successes)
        elif target == push:
            free = rows.predict_proba(trees[move], len(schema.moves))[:, 0] < 1
            rows = rows.where(free | (rows.labels != 0))
            passable = types_entered(schema, move, rows_of[move])
        rows = rows.observed(target)
        tree = revise(schema, target, rows) if revise else None
        if tree is None:
            groups = feature_groups(schema, target)
            table = build_table(schema, target, rows, groups, shared_clocks, wins, passable)
            tree = learn(table) if table else [Leaf([0], [1.0], 0)]
            if table:
                watch(target, table)
        prune_rare_outcomes(schema, target, tree)
        trees[target] = tree
        yield tree, rows


def _drop_unread_bumps(schema: Schema, trees: list[Tree]) -> None:
    """Turn off the bump effects that no tree reads, since looking ahead costs time in play."""
    read = 0
    for target, tree in zip(schema.targets, trees, strict=True):
        for feature in (node.feature for node in tree if isinstance(node, Split)):
            if feature.raw == RawFeature.BUMPED:
                read |= feature.bits
            elif feature.raw == RawFeature.BLOCKED:
                read |= mask_of(target.types)
    for index, info in enumerate(schema.types):
        info.has_bump_effects &= bool(read >> index & 1)


def _summary(tree: Tree, rows: TargetData) -> RuleSummary:
    masks = sorted({test.feature.raw for test in tests_of(tree) if test.feature.bits})
    seen = {int(raw): union_of(rows.raw_values[raw]) for raw in masks}
    return summarise(tree, rows.holds, rows.labels, rows.subsample_weights, seen)
