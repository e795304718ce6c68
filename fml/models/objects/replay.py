"""Collect training rows by replaying a dataset through the compiled step.

Each tick is stepped on the condition that it ends as was observed, and each prediction that the
step makes is recorded: its raw features, and how well each label explains the observation. So a
tree is trained on exactly the inputs that it reads in play.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fml.models.core.table import Condition, Integers, Leaf, Tree, leaf_of, leaves_of, route
from fml.models.objects.compiled import recording
from fml.models.objects.compiled.codes import Stage
from fml.models.objects.compiled.following.replay import replay
from fml.models.objects.compiled.recording import PRIORITY_BITS, ROW_HEAD, THOUSAND
from fml.models.objects.compiled.step import step
from fml.models.objects.context import FlatTrees, build_context, record_of
from fml.models.objects.grammar import MET
from fml.models.objects.schema import Schema, Target
from fml.models.objects.transitions import NO_STORE, Transitions
from fml.models.objects.world import new_buffer, scratch_buffers
from fml_engine.contract.compiled.interface import as_arguments

_ROWS = 1_200  # of one stratum of a target; more are subsampled at random
_ROWS_OF_THE_GAME = 4_000  # of a target that is asked once a tick
_ACTOR_TICKS = 300_000  # that a replay explains, about
_ALL_ROWS = 2**30
_RARE_TICKS, _FEW_ROWS = 500, 3
_MOST_WORDS = 12_000_000  # of all rows together


@dataclass(frozen=True)
class TargetData:
    """The recorded rows of one target."""

    labels: Integers  # [rows]: as the replay chose them, or as they were resolved later
    frames: Integers  # [rows], after the transition
    ids: Integers  # [rows], of the actor
    types: Integers  # [rows], of the actor
    cases: np.ndarray  # [rows]: how many each stands for
    likelihoods: np.ndarray  # [rows, labels]
    raws: dict[int, int]  # by raw feature: its row of `values`
    costs: Mapping[int, float]  # by raw feature, in bits
    values: Integers  # [raw features, rows]

    def __getitem__(self, raw: int) -> Integers:
        return np.asarray(self.values[self.raws[raw]])

    def where(self, chosen: np.ndarray) -> "TargetData":
        """Return the rows that a boolean mask chooses."""
        columns = self.labels, self.frames, self.ids, self.types, self.cases, self.likelihoods
        values = self.values.compress(chosen, axis=1)
        return TargetData(*(column[chosen] for column in columns), self.raws, self.costs, values)  # type: ignore[call-arg]

    def __add__(self, later: "TargetData") -> "TargetData":
        names = "labels", "frames", "ids", "types", "cases", "likelihoods"
        rows = {it: np.concatenate((getattr(self, it), getattr(later, it))) for it in names}
        return replace(self, values=np.hstack((self.values, later.values)), **rows)  # type: ignore[arg-type]

    def labelled(self, labels: Integers) -> "TargetData":
        return replace(self, labels=labels)

    def holds(self, condition: Condition) -> np.ndarray:
        """Return [rows]: which meet a condition."""
        values = condition.feature.values(self[condition.feature.raw])
        return np.asarray((values > condition.threshold) == condition.above)

    def recount(self, tree: Tree) -> Tree:
        """Return a copy of a tree with each leaf's cases, and its labels' shares, counted anew."""
        tree, places = list(tree), route(tree, self.holds, len(self.labels))
        for index, leaf in leaves_of(tree).items():
            reached, known = places == index, np.array(leaf.labels)
            counts = np.bincount(self.labels[reached], self.cases[reached], known.max() + 1)[known]
            counted = leaf_of(known, counts) if counts.any() else leaf
            tree[index] = Leaf(counted.labels, counted.probabilities, counted.cases, leaf.premise)
        return tree


class Recording(NamedTuple):
    """What one replay found. `layout.Recorder` describes the arrays that are by type."""

    rows: list[TargetData]  # by target
    counts: np.ndarray  # [targets, 2]: the sizes of the subsampled strata, were all ticks explained
    events: Integers
    missed: Integers
    missed_births: Integers
    met: Integers
    carried_by: Integers
    unexplained: int
    signatures: np.ndarray


def record(
    transitions: Transitions,
    schema: Schema,
    trees: Sequence[Tree],
    raw_features: Sequence[Mapping[int, float] | None],
    expected: np.ndarray | None = None,
    effort: int = 1,
    resume: tuple[int, np.ndarray] | None = None,
    every_row: bool = False,
) -> Recording:
    """Replay with some trees as the prior, and record each target's raw features, unless None.

    `expected` are the `counts` of an earlier replay, which spare recording rows only to drop them.
    `effort` multiplies the work that it may do: see `_choose_ticks`. To `resume` an earlier replay,
    give the first frame that is new, which is in the first episode, and that one's `signatures`.
    """
    flat = FlatTrees(
        schema, trees, {n: (list(raws or ()), 0) for n, raws in enumerate(raw_features)}
    )
    context, state = build_context(schema, flat), new_buffer()
    recorder: Any = record_of(context).recorder
    widths = [
        ROW_HEAD + len(raws or ()) + len(target.effects)
        for target, raws in zip(schema.targets, raw_features, strict=True)
    ]
    wanted = np.array(
        [_ROWS_OF_THE_GAME if it.stage == Stage.ENDING else _ROWS for it in schema.targets]
    )
    wanted = wanted * min(1, _MOST_WORDS / max(1, 2 * wanted @ widths))
    wanted = np.full(len(wanted), _ALL_ROWS) if every_row else wanted
    wanted = np.where([raws is None for raws in raw_features], 0, np.ceil(wanted)).astype(int)
    recorder.enabled, recorder.keeps_guesses = True, every_row
    played, recorder.signatures[:] = resume or (0, 0)
    in_full, rare = _choose_ticks(transitions, schema, effort * _ACTOR_TICKS)
    if expected is not None:
        recorder.expected[1 : len(widths) + 1] = 0.8 * expected * in_full.mean()
    pieces: list[list[Integers]] = [[np.zeros((0, width), np.int64)] for width in widths]

    def take_rows() -> None:
        starts = recorder.row_starts[: recorder.row_count]
        numbers = recorder.words[starts] - 1
        for number in np.unique(numbers).tolist():
            rows = np.lib.stride_tricks.sliding_window_view(recorder.words, widths[number])
            pieces[number].append(rows[starts[numbers == number]])
        recorder.row_count = recorder.word_count = 0

    buffers: Any = *as_arguments(step), context, state, *scratch_buffers()
    for each in transitions.each_on_its_board(schema, context, state):
        each = replace(each, ticks=each.ticks.copy())
        each.ticks["follows"] &= (in_full | rare)[each.ticks["frame"]]
        if played:  # for the sprites' histories
            replay(*buffers, *each.arguments(0, played), *NO_STORE)
            recorder.counts[: len(widths) + 1] = recorder.unexplained = 0
        recorder.rows_wanted[1 : len(widths) + 1] = wanted
        while (played := played + replay(*buffers, *each.arguments(played), *NO_STORE)) < len(
            each.ticks
        ):
            take_rows()
        played = 0
    take_rows()

    counts = np.array(recorder.counts[1 : len(widths) + 1, : recording.RARE])
    sizes = np.maximum(counts, recorder.expected[1 : len(widths) + 1])
    rates = np.minimum(1, wanted[:, None] / np.maximum(sizes, 1))
    rows = [
        _weighted(target, _thinned(pieces.pop(0), raws or {}, it), in_full, rare)
        for target, raws, it in zip(schema.targets, raw_features, rates, strict=True)
    ]
    names = "events", "missed", "missed_births", "met", "carried_by"
    by_type = {name: np.array(getattr(recorder, name)[: len(schema.types)]) for name in names}
    unexplained, signatures = recorder.unexplained / in_full.mean(), np.array(recorder.signatures)
    counts = counts / in_full.mean()
    return Recording(rows, counts, unexplained=round(unexplained), signatures=signatures, **by_type)


def record_every_row(
    transitions: Transitions,
    schema: Schema,
    trees: Sequence[Tree],
    raw_features: Sequence[Mapping[int, float]],
) -> tuple[list[TargetData], Integers]:
    """Return the rows by target, and the frames of which they hold every prediction.

    The last move of a sprite that was removed shows in no observation, and is the trees' guess.
    Ticks that scored would be subsampled, so the gains of `transitions` are set to zero.
    """
    transitions.ticks["gain"] = 0
    rows = record(transitions, schema, trees, raw_features, every_row=True).rows
    in_full, _ = _choose_ticks(transitions, schema, _ACTOR_TICKS)
    return rows, np.flatnonzero(in_full & transitions.ticks["follows"])


def _choose_ticks(
    transitions: Transitions, schema: Schema, budget: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return two [frames] masks: the episodes that are explained in full, and the rare ticks.

    All episodes are, unless the active objects have lived more ticks than the budget. Of the others
    only the rare ticks are explained: those with an ending, or with a change of the score, of a
    resource or of a type's count that comes in few ticks.
    """
    active = [index for index, info in enumerate(schema.types) if info.active]
    share = budget / max(1, transitions.counts[:, active].sum())
    lengths, ticks = np.diff(transitions.first_frames), transitions.ticks
    order = np.random.default_rng(0).permutation(len(lengths))
    chosen = order[: 1 + np.searchsorted(lengths[order].cumsum(), share * len(ticks))]
    steps = np.diff(np.hstack((transitions.counts, transitions.amounts)), axis=0, prepend=0)
    events = np.column_stack((steps > 0, steps < 0, ticks["gain"] != 0)) & ticks["follows"][:, None]
    rare = events[:, events.sum(axis=0) <= _RARE_TICKS].any(axis=1) | (ticks["outcome"] != 0)
    return np.repeat(np.isin(np.arange(len(lengths)), chosen), lengths), rare


def _weighted(
    target: Target, rows: TargetData, in_full: np.ndarray, rare: np.ndarray
) -> TargetData:
    """Weight rows for the ticks that were not explained.

    Outside the episodes that were explained in full, a sprite's counters and attempts are out of
    date. So its rows from there are kept only for situations that the full episodes hardly have.
    """
    if in_full.all():
        return rows
    is_full = in_full[rows.frames]
    if target.stage >= Stage.RESOURCE:
        return replace(rows, cases=rows.cases / np.where(rare[rows.frames], 1, in_full.mean()))
    contacts = rows[MET] if MET in rows.raws else np.zeros_like(rows.types)
    situations = np.column_stack((rows.labels, rows.types, contacts))
    numbers = np.unique(situations, axis=0, return_inverse=True)[1].reshape(-1)
    is_scarce = (np.bincount(numbers, is_full) < _FEW_ROWS)[numbers]
    rows = replace(rows, cases=rows.cases / np.where(is_scarce, 1, in_full.mean()))
    return rows.where(is_full | is_scarce)


def _thinned(pieces: list[Integers], raws: Mapping[int, float], rates: np.ndarray) -> TargetData:
    """Keep the rows whose priority is below the final rate of their stratum."""
    rates, end = np.append(rates, [1.0, 1.0]), ROW_HEAD + len(raws)
    for index, words in enumerate(pieces):
        strata, priorities = words[:, 5], words[:, 6]
        pieces[index] = words[
            (strata >= recording.RARE) | (priorities < rates[strata] * 2**PRIORITY_BITS)
        ]
    words = np.concatenate(pieces)
    pieces.clear()
    cases = np.where(
        words[:, 5] == recording.SCORING, words[:, 6] / THOUSAND, 1 / rates[words[:, 5]]
    )
    labels, frames, ids, types = np.ascontiguousarray(words[:, 1:5].T)
    values = np.ascontiguousarray(words[:, ROW_HEAD:end].T)
    places = {raw: place for place, raw in enumerate(raws)}
    return TargetData(
        labels, frames, ids, types, cases, words[:, end:] / THOUSAND, places, raws, values
    )
