"""Survey a dataset before there is any model. `compiled.fitting.survey` says what is counted."""

from typing import Any, NamedTuple

import numpy as np

from fml.models.core.table import Integers
from fml.models.objects.compiled.fitting.survey import SURVEY, survey_episode
from fml.models.objects.context import FlatTrees, build_context, zeroed
from fml.models.objects.schema import Schema
from fml.models.objects.transitions import Transitions
from fml.models.objects.world import new_buffer, scratch_buffers


class Survey(NamedTuple):
    motions: Any  # `Motion` records, the commonest first
    causes: Any  # `Cause` records, by birth
    lives: Integers  # [types]: ticks that its objects have lived
    placed: Integers  # [types]: starts, births and moves
    overlapped: Integers  # [types, 64]: how often one of those ended on another type
    entered: Integers  # [types, 64]: and it had not been on that before
    digests: Integers  # [frames]: of each state


def survey(transitions: Transitions, schema: Schema) -> Survey:
    """Return the survey. Of the schema, only the types' categories and roles are read."""
    memory, state = zeroed(SURVEY.itemsize), new_buffer()
    context = build_context(schema, FlatTrees(schema, []))
    digests = np.zeros(len(transitions.ticks), np.int64)
    for each in transitions.each_on_its_board(schema, context, state):
        survey_episode(memory, context, state, *scratch_buffers(), digests, *each.arguments())
    found, count = memory.view(SURVEY)[0], len(schema.types)
    digests += transitions.counts @ 1_000_003 ** np.arange(count)  # tells the sceneries apart
    motions = np.asarray(found.motions[found.motions["cases"] > 0])
    motions = motions[np.argsort(-motions["cases"], kind="stable")]
    _tell_jumps_from_wraps(motions, schema)
    lives = transitions.counts[transitions.ticks["follows"]].sum(axis=0)
    placed, overlapped, entered = (
        np.array(it[:count]) for it in (found.placed, found.overlapped, found.entered)
    )
    return Survey(
        motions,
        np.array(found.causes[: found.cause_count]),
        lives,
        placed,
        overlapped,
        entered,
        digests,
    )


def _tell_jumps_from_wraps(motions: Any, schema: Schema) -> None:
    """Long moves to an edge are no wraps if their lengths vary, and all end on a portal."""
    portals = [at for at, it in enumerate(schema.types) if it.category == "portal"]
    for index in np.unique(motions["type"][motions["wraps"]]):
        own = motions["wraps"] & (motions["type"] == index)
        lengths = np.unique((abs(motions["dx"]) + abs(motions["dy"]))[own] // motions["block"][own])
        shared = int(np.bitwise_and.reduce(motions["landing"][own]))
        if len(lengths) > 2 and any(shared >> it & 1 for it in portals):
            motions["wraps"][own] = False
