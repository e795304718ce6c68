"""Conditional probability tables, with an axis for each parent and the last for the variable."""

import numpy as np

from fml.models.core.dependency_model.states import States
from fml.models.core.dependency_model.variables import Variable, predicted
from fml.models.core.table import Array, Condition


def counted_table(counts: Array) -> Array:
    """Return relative frequencies. An unseen combination backs off to the earlier parents."""
    totals = counts.sum(axis=-1, keepdims=True)
    if totals.all():
        return np.asarray(counts / totals)
    wider = counted_table(counts.sum(axis=-2))[..., None, :]
    return np.where(totals > 0, counts / np.maximum(totals, 1), wider)


def tree_table(target: Variable, own: States, parents: dict[Variable, States]) -> Array:
    """Return what a target's tree predicts. The first parent tells whether it is asked.

    A combination that was seen has the mean prediction of its steps, which differ only if the
    parents leave a test open. Another is put together from a step of each parent's state.
    """
    shape = [len(it.names) for it in parents.values()]
    rows = int(np.prod(shape))
    combinations = np.indices(shape).reshape(len(shape), rows)
    examples = {
        parent: np.unique(np.append(it.codes, range(len(it.names))), return_index=True)[1][states]
        % len(it.codes)
        for (parent, it), states in zip(parents.items(), combinations, strict=True)
    }
    usual = np.full(rows, target.is_read.argmax())
    table = _predictions(target, own, examples, next(iter(examples.values()), usual), usual)
    steps = np.arange(len(own.codes))
    seen = np.zeros_like(steps)
    for it in parents.values():
        seen = seen * len(it.names) + it.codes
    table[seen] = 0
    np.add.at(table, seen, _predictions(target, own, {}, steps, steps))
    return np.asarray(table / table.sum(axis=1, keepdims=True)).reshape(*shape, -1)


def _predictions(
    target: Variable, own: States, steps: dict[Variable, Array], asked_in: Array, otherwise: Array
) -> Array:
    """Return [cases, states], where each sensor has its value of `steps`, or of `otherwise`."""
    assert target.tree
    assert own.labels is not None

    def holds(test: Condition) -> Array:
        sensor, passes, _ = target.reads[test]
        return np.asarray(passes(sensor.values[steps.get(sensor, otherwise)]), bool)

    table = predicted(target.tree, holds, len(otherwise), own.labels[-1] + 1)[:, own.labels]
    table[~target.is_read[asked_in]] = own.labels == 0
    return table
