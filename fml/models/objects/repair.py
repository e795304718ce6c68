"""Repair a model of objects as its data grows, without replaying what it was fitted on.

The tables of the last fit are kept. The new ticks are replayed with the trees so far, and their
rows are added. A tree is learned again if it holds a new row impossible, or if it is uncertain and
its table has grown by half. The others only count their cases anew.

A repair leaves the schema as it is: the types' roles, the targets, and their possible effects. The
model is `outgrown` once the new ticks show more than that schema can express.
"""

from dataclasses import replace

import numpy as np

from fml.models.core.protocols import FitOptions, Learner, Repairer, no_progress
from fml.models.core.table import Leaf, Tree, leaves_of, route
from fml.models.objects.compiled.codes import Stage
from fml.models.objects.custom_amounts import CustomAmounts
from fml.models.objects.determinism import repeats_itself
from fml.models.objects.inertia import measure_speeds
from fml.models.objects.replay import TargetData, record
from fml.models.objects.schema import Target
from fml.models.objects.state import ObjectDynamics
from fml.models.objects.training import (
    Submodel,
    assemble,
    labelled_tables,
    learn,
    summary_of,
    training_set_of,
)
from fml.models.objects.training_set import credited, is_simple, note_contacts
from fml.models.objects.transitions import Transitions, names_in
from fml_datasets.dataset import Dataset

_GROWTH = 1.5  # of an uncertain tree's rows, after which more of them may show a cause
_UNEXPLAINED = 2.0  # times the share of the fit's own ticks that no labels gave


class ObjectRepairer(Repairer):
    """Frames are numbered across all the episodes that have a transition, as in `Transitions`."""

    def __init__(self, learner: Learner, options: FitOptions) -> None:
        self._learner, self._options = learner, options

    def fit(self, data: Dataset) -> ObjectDynamics:
        found = training_set_of(data, self._options, no_progress)
        transitions, last = found.transitions, found.recording
        self._schema, self._is_narrow, self._events = (
            found.schema,
            found.is_narrow,
            transitions.events,
        )
        self._rows, self._counts, self._signatures = last.rows, last.counts, last.signatures
        self._gains, self._repeats = transitions.ticks["gain"], repeats_itself(*found[:2])
        self._fitted_frames, self._unexplained = len(self._gains), [last.unexplained, 0]
        self._submodels: dict[Target, tuple[Submodel, int]] = {}  # with the rows it was learned on
        return self._learned(data, found.is_fresh, 0)

    def repair(self, data: Dataset) -> ObjectDynamics | None:
        first_new = len(self._gains)
        if not self._add_rows(data):
            self.outgrown = True
            return None
        was_outgrown, dynamics = self.outgrown, self._learned(data, None, first_new)
        at_fit, later = self._unexplained
        expected = at_fit * (len(self._gains) / self._fitted_frames - 1)
        self.outgrown |= was_outgrown or later > _UNEXPLAINED * expected + min(at_fit, 2)
        return dynamics

    def _add_rows(self, data: Dataset) -> bool:
        """Replay the new ticks, and add their rows. Return False if the schema cannot take them."""
        schema, custom = self._schema, self._options.custom_sensors
        episodes = [it for it in data.episodes if len(it)]
        starts = np.cumsum([0, *(len(it) + 1 for it in episodes)])
        if starts[-1] == len(self._gains):
            return True
        first = int(np.searchsorted(starts, len(self._gains), "right")) - 1
        tail, known = Dataset(episodes[first:]), len(self._gains) - int(starts[first])
        amounts = CustomAmounts(custom, tail)
        if not amounts.fit(schema.custom_levels):
            return False
        tail = amounts.as_resources(schema.custom_levels)
        types, resources = names_in(tail)
        if types.keys() - {it.name for it in schema.types} or set(resources) - {*schema.resources}:
            return False
        transitions = Transitions(tail, schema)
        gains, is_scored = transitions.ticks["gain"][known:], self._gains.any()
        if (transitions.events & ~self._events).any() or (gains.any() and not is_scored):
            return False
        measure_speeds(transitions, schema)
        guides = [self._guide(target) for target in schema.targets]
        raws, resume = [rows.costs for rows in self._rows], (known, self._signatures)
        new = record(transitions, schema, guides, raws, self._counts, resume=resume)
        moved = (replace(rows, frames=rows.frames + starts[first]) for rows in new.rows)
        self._rows = [old + rows for old, rows in zip(self._rows, moved, strict=True)]
        self._counts, self._signatures = self._counts + new.counts, new.signatures
        self._gains = np.concatenate((self._gains, gains))
        self._unexplained[1] += new.unexplained
        note_contacts(schema, new.met)
        return True

    def _guide(self, target: Target) -> Tree:
        if target.stage == Stage.SCORE:  # which is credited afterwards
            return [Leaf([0], [1.0], 1)]
        return self._submodels[target][0].tree

    def _learned(self, data: Dataset, fresh: list[bool] | None, first_new: int) -> ObjectDynamics:
        """Learn the trees that need it. `fresh` is given by a fit, which learns them all."""
        schema, earlier = self._schema, self._submodels
        self._submodels, self.outgrown = {}, False
        for number, whole in enumerate(schema.targets):
            for target, rows in credited(schema, whole, self._rows[number], self._gains):
                old, size = earlier.get(target, (None, 0))
                is_wrong = old is not None and _contradicts(rows, first_new, old.tree)
                if old and not is_wrong and not _may_improve(old.tree, size, rows):
                    self._submodels[target] = _recounted(old, rows, first_new), size
                    continue
                is_fresh = fresh[number] if fresh else not size
                parts = [(target, rows, is_fresh)]
                ((_, labelled, table),) = labelled_tables(schema, parts, self._options.guide)
                new = learn(schema, target, labelled, table, self._learner, self._options)
                self._submodels[target] = new, len(rows.labels)
                if target == whole:
                    self._rows[number] = rows.labelled(labelled.labels)
                if is_wrong and table:  # an ending may need a new set of types
                    lacks_features = self._is_narrow[number] and not is_simple(new.tree, table)
                    self.outgrown |= lacks_features or target.stage == Stage.ENDING
        return assemble(schema, [it for it, _ in self._submodels.values()], data, self._repeats)


def _contradicts(rows: TargetData, first_new: int, tree: Tree) -> bool:
    """Tell whether none of the labels that the tree allows explains some new row."""
    new = rows.where(rows.frames >= first_new)
    places, is_explained = route(tree, new.holds, len(new.labels)), new.likelihoods > 0
    return any(
        not is_explained[places == index][:, leaf.labels].any(axis=1).all()
        for index, leaf in leaves_of(tree).items()
    )


def _may_improve(tree: Tree, size: int, rows: TargetData) -> bool:
    is_certain = size and all(len(leaf.labels) == 1 for leaf in leaves_of(tree).values())
    return not is_certain and len(rows.labels) > _GROWTH * size


def _recounted(old: Submodel, rows: TargetData, first_new: int) -> Submodel:
    if old.is_idle or not (rows.frames >= first_new).any():
        return old
    tree = rows.recount(old.tree)
    return old._replace(tree=tree, summary=summary_of(tree, rows))
