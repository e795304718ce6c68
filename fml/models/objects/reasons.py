"""The rules behind the predictions of one step."""

from collections import Counter

from fml.models.core.explanation import Statement
from fml.models.core.table import Leaf
from fml.models.objects.context import record_of
from fml.models.objects.explaining.statements import state, state_reward
from fml.models.objects.state import LearnedState, ObjectDynamics
from fml.models.objects.world import world_of


class Reasons:
    def __init__(self, runtime: ObjectDynamics) -> None:
        schema = runtime.schema
        self._statements: dict[object, Statement] = {
            (~it.event, it.subject, it.other): state_reward(schema, it) for it in schema.rewards
        }
        option = 0  # a leaf goes by the place of its first, as in `Forest`
        for parts in zip(schema.questions, runtime.trees, schema.accounts, strict=True):
            _, tree, account = parts
            stated = [(rule, state(schema, *parts, rule)) for rule in account.rules]
            by_leaf = {leaf: statement for rule, statement in stated for leaf in rule.leaves}
            for index, node in enumerate(tree):
                if isinstance(node, Leaf):
                    self._statements[option] = by_leaf[index]._replace(idle=not node.labels[0])
                    option += len(node.labels)

    def __call__(self, guess: LearnedState, action: str) -> Counter[Statement]:
        """Count the uses of each rule in `guess.predict(action)`, in the order of the stages."""
        twin, lesson = guess.copy(), record_of(guess.context).lesson
        world = world_of(twin.buffer)
        world.likeliest = world.tracing = True
        lesson.cell_count = 0
        twin.step(action)
        cells = [int(cell) for cell in lesson.cells[: lesson.cell_count]]
        notes = zip(cells[::3], cells[1::3], cells[2::3], strict=True)
        return Counter(self._statements[it if it[0] < 0 else it[0]] for it in notes)
