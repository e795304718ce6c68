"""Trace which rules make the predictions of one step."""

from collections import Counter

from fml.models.core.explanation import Statement
from fml.models.core.table import leaves_of
from fml.models.objects.context import record_of
from fml.models.objects.explaining.statements import rule_statement
from fml.models.objects.state import ObjectDynamics, ObjectState
from fml.models.objects.world import world_of


class Reasons:
    """Maps the leaves that a traced step logs to their statements."""

    def __init__(self, dynamics: ObjectDynamics) -> None:
        schema = dynamics.schema
        self._statements: dict[int, Statement] = {}
        entry = 0  # a trace names a leaf by its first entry in `Model.leaf_entries`
        for parts in zip(schema.targets, dynamics.trees, schema.summaries, strict=True):
            _, tree, summary = parts
            stated = [(rule, rule_statement(schema, *parts, rule)) for rule in summary.rules]
            by_leaf = {leaf: statement for rule, statement in stated for leaf in rule.leaves}
            for index, leaf in leaves_of(tree).items():
                self._statements[entry] = by_leaf[index]._replace(idle=not leaf.labels[0])
                entry += len(leaf.labels)

    def __call__(self, state: ObjectState, action: str) -> Counter[Statement]:
        """Count the uses of each rule in `state.predict(action)`, in the order of the stages."""
        twin, recorder = state.copy(), record_of(state.context).recorder
        world = world_of(twin.buffer)
        world.likeliest = world.tracing = True
        recorder.word_count = 0
        twin.step(action)
        return Counter(self._statements[int(it)] for it in recorder.words[: recorder.word_count])
