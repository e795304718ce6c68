"""Turn a model's variables into the nodes of its network."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fml.models.core.dependency_model.states import states_of, tests_that_vary
from fml.models.core.dependency_model.structure import Structure, counts_of
from fml.models.core.dependency_model.tables import counted_table, tree_table
from fml.models.core.dependency_model.variables import Variable
from fml.models.core.table import Array


class Node(NamedTuple):
    name: str
    plain_name: str  # without what tells it from another of that name
    stage: str
    is_target: bool
    states: list[str]
    parents: list[str]
    table: Array  # an axis for each parent, and the last for its own states
    left_out: list[str]  # parents that would have made a table too large


def nodes_of(variables: list[Variable]) -> list[Node]:
    """Return the nodes, each after its parents. A sensor that never varied gets none."""
    variables = list(_with_gates(variables))
    states = states_of(variables)
    variables = [it for it in variables if it.is_target or states[it].vary]
    numbers = {it: number for number, it in enumerate(variables)}
    codes = np.array([states[it].codes for it in variables])
    sizes = [len(states[it].names) for it in variables]
    structure, wanted = Structure(codes, sizes), []
    for child, it in enumerate(variables):
        parents = [numbers[parent] for parent in _given_parents(it) if parent in numbers]
        parents = structure.ranked(parents, child)
        if it.tree:
            parents.sort(key=lambda parent: not _tells_if_asked(variables[parent], it))
        wanted.append(parents)
    refused = structure.require(wanted)
    for child in reversed([number for it, number in numbers.items() if not it.is_target]):
        structure.join_spouses(child)
        structure.climb(child)

    names, nodes, needed = _distinct_names(variables), [], set[int]()
    for child, it in reversed(list(enumerate(variables))):
        if it.is_optional and child not in needed:
            continue
        parents = structure.parents[child]
        left_out = [parent for parent, other in refused if other == child]
        needed.update(parents, left_out)
        if it.tree:
            given = {variables[parent]: states[variables[parent]] for parent in parents}
            table = tree_table(it, states[it], given)
        else:
            table = counted_table(counts_of(codes, sizes, [*parents, child]))
        about = names[child], it.name, it.stage, it.is_target, states[it].names
        kept, lost = ([names[parent] for parent in group] for group in (parents, left_out))
        nodes.append(Node(*about, kept, table, lost))
    return nodes[::-1]


def _given_parents(variable: Variable) -> list[Variable]:
    sensors = (test.sensor for test in tests_that_vary(variable).values())
    return list(dict.fromkeys([*sensors, *variable.causes]))


def _tells_if_asked(parent: Variable, target: Variable) -> bool:
    return parent in target.causes or np.array_equal(parent.is_read, target.is_read)


def _with_gates(variables: list[Variable]) -> Iterator[Variable]:
    """Put a yes-or-no sensor before each tree that is asked in only some steps.

    It needs none if one of its sensors is read in just those. Either takes over its `causes`.
    """
    for it in variables:
        if it.tree:
            causes, it.causes = it.causes, []
            if not it.is_read.all() and not any(_tells_if_asked(s, it) for s in _given_parents(it)):
                name, always = f"{it.name} applies", np.ones_like(it.is_read)
                gate = Variable(name, it.stage, it.is_read, always, ("no", "yes").__getitem__)
                gate.causes, it.causes = causes, [gate]
                yield gate
        yield it


def _distinct_names(variables: list[Variable]) -> list[str]:
    """Add the stage to a name that came before, and then a number if need be."""
    uses, names = Counter[str](), []
    for it in variables:
        name = f"{it.name} ({it.stage})" if uses[it.name] else it.name
        uses[name] += 1
        names.append(f"{name} {uses[name]}" if uses[name] > 1 else name)
    return names
