"""What `fml tune` saves: hyperparameters and training tables, to be fitted again on loading."""

import hashlib
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from fml.agents.hyper.choice import Choice
from fml.agents.hyper.features import Features, Kind
from fml.agents.hyper.performance import Reals
from fml.agents.hyper.selection import Hyperparameters, Selector
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import decode_stored

VERSION = 2
MAX_BYTES = 2**26
_MOST_REASONS, _LEAST_PART = 3, 0.25  # a reason has this share of the greatest importance

Number = Annotated[float, msgspec.Meta(gt=-1e15, lt=1e15)]
Budget = Annotated[int, msgspec.Meta(ge=0, le=10**15)]


class _Table(msgspec.Struct, kw_only=True, dict=True):
    configs: dict[str, str]  # the planner of each label
    hyperparameters: Hyperparameters = msgspec.field(name="recipe")
    feature_names: list[str]
    features: list[list[Number]]  # [levels, features]
    utility: list[list[Number]]  # [levels, configs], as in `Performance`


class Predictor(_Table, kw_only=True):
    """Chooses for the games of one kind of observation."""

    single_best: dict[Budget, str]  # by the calls of a move

    @property
    def reads_features(self) -> bool:
        return self.hyperparameters.method != "single best"

    @cached_property
    def _features(self) -> Reals:
        return np.array(self.features)

    @cached_property
    def selector(self) -> Selector:
        bests = {budget: list(self.configs).index(it) for budget, it in self.single_best.items()}
        return Selector(self.hyperparameters, self._features, np.array(self.utility), bests)

    def _row(self, features: Features) -> Reals:
        """A missing feature counts as its median, and a budget as the nearest in their range."""
        budget = np.clip(features.get("budget", 0), min(self.single_best), max(self.single_best))
        values = map((features | {"budget": budget}).get, self.feature_names, self._medians)
        return np.array([list(values)], float)

    @cached_property
    def _medians(self) -> Reals:
        return np.asarray(np.median(self._features, axis=0))

    def _best(self, features: Features, rows: int = 1) -> np.ndarray:
        return self.selector.best([int(features.get("budget", 0))]).repeat(rows)

    def shortlist(self, features: Features) -> list[str]:
        """Return the labels of the chosen configuration and of its closest rivals."""
        (numbers,) = self.selector.shortlists(self._row(features), self._best(features))
        return [list(self.configs)[it] for it in numbers]

    def may_change(self, features: Features, unknown: Sequence[str], places: int) -> bool:
        """Could the `unknown` features change the first `places` of the shortlist?

        They are given each combination of values that they had in training.
        """
        columns = [at for at, name in enumerate(self.feature_names) if name in unknown]
        if not (columns and self.reads_features):
            return False
        outcomes = np.unique(self._features[:, columns], axis=0)
        rows = self._row(features).repeat(1 + len(outcomes), axis=0)
        rows[1:, columns] = outcomes
        shortlists = self.selector.shortlists(rows, self._best(features, len(rows)))[:, :places]
        return bool((shortlists != shortlists[0]).any())

    def fallback(self, features: Features) -> Choice:
        """Choose the single best of the budget."""
        label = list(self.configs)[self._best(features)[0]]
        return Choice(label, self.configs[label], 0.0, {})

    def choose(self, features: Features) -> Choice:
        """Choose a configuration, and name the features that decided.

        A feature's importance is how far the choice's advantage over the runner-up shrinks when
        that feature is replaced by its median.
        """
        label, row = self.shortlist(features)[0], self._row(features)
        chosen, best = list(self.configs).index(label), self._best(features, 1 + row.size)
        if chosen == best[0]:
            return self.fallback(features)
        ablated = np.where(np.eye(row.size), self._medians, row)
        leads = self.selector.leads(np.vstack([row, ablated]), best)
        advantages = leads[:, chosen] - np.delete(leads, chosen, axis=1).max(axis=1)
        importances = advantages[0] - advantages[1:]
        order = np.argsort(-importances, kind="stable")[:_MOST_REASONS]
        order = order[importances[order] > _LEAST_PART * max(0, importances.max())]
        names = [self.feature_names[it] for it in order]
        reasons = {name: float(features[name]) for name in names if name in features}
        return Choice(label, self.configs[label], float(leads[0, chosen]), reasons)

    def is_sound(self) -> bool:
        widths = [{len(row) for row in rows} for rows in (self.features, self.utility)]
        return (
            widths == [{len(self.feature_names)}, {len(self.configs)}]
            and len(self.features) == len(self.utility)
            and len(self.configs) > 1
            and (bool(self.feature_names) or not self.reads_features)
            and set() < set(self.single_best.values()) <= set(self.configs)
        )


class TunedSelector(msgspec.Struct, kw_only=True, dict=True):
    format: str = "fml-hyper-agent"
    version: int = VERSION
    predictors: dict[Kind, Predictor] = {}  # version 1 has none

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:16]


class _Version1(_Table, kw_only=True):
    """It held one table, for objects, and named no budget."""

    single_best: str


def read_tuned(path: Path) -> TunedSelector:
    if not path.is_file():
        raise InputError(f"{path}: no such file; give one that `fml tune` wrote")
    with path.open("rb") as file:
        if not file.read(MAX_BYTES + 1).lstrip().startswith(b"{") or file.tell() > MAX_BYTES:
            raise InputError(f"{path}: not JSON of up to 64 MB; give what `fml tune --out` wrote")
    content = path.read_bytes()
    tuned = decode_stored(content, TunedSelector, "hyper-agent", VERSION, path)
    if tuned.version == 1:
        old = msgspec.structs.asdict(decode_stored(content, _Version1, "hyper-agent", 1, path))
        old["single_best"] = {0: old["single_best"]}
        tuned = TunedSelector(predictors={"objects": Predictor(**old)})
    if not (tuned.predictors and all(it.is_sound() for it in tuned.predictors.values())):
        raise InputError(f"{path}: damaged hyper-agent (its tables do not match); tune it again")
    return tuned


@cache
def shipped() -> TunedSelector:
    """Return the selector that comes with fml."""
    return read_tuned(Path(__file__).with_name("shipped.json"))
