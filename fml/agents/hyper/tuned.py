"""What `fml tune` saves: hyperparameters and a training table, to be fitted again on loading."""

import hashlib
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from fml.agents.hyper.features import Features
from fml.agents.hyper.selection import Hyperparameters, Selector
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import decode_stored

VERSION = 1
MAX_BYTES = 2**26
_MOST_REASONS, _LEAST_PART = 3, 0.25  # a reason has this share of the greatest importance

Number = Annotated[float, msgspec.Meta(gt=-1e15, lt=1e15)]


class Choice(NamedTuple):
    config: str
    planner: str
    lead: float  # in win rate, as predicted, over the single best
    reasons: dict[str, float]  # the features that decided, with their values

    def __str__(self) -> str:
        name = self.config if self.config == self.planner else f"{self.config} ({self.planner})"
        verdict = f"expecting {self.lead:+.0%} wins" if self.lead else "the single best"
        reasons = ", ".join(f"{feature} is {value:.3g}" for feature, value in self.reasons.items())
        return f"{name}, {verdict}" + (f", because {reasons}" if reasons else "")


class TunedSelector(msgspec.Struct, kw_only=True, dict=True):
    format: str = "fml-hyper-agent"
    version: int = VERSION
    configs: dict[str, str]  # the planner of each label
    single_best: str
    hyperparameters: Hyperparameters = msgspec.field(name="recipe")
    feature_names: list[str]
    features: list[list[Number]]  # [levels, features]
    utility: list[list[Number]]  # [levels, configs], as in `Performance`

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:16]

    @cached_property
    def _selector(self) -> Selector:
        best = list(self.configs).index(self.single_best)
        return Selector(self.hyperparameters, np.array(self.features), np.array(self.utility), best)

    def fallback(self) -> Choice:
        return Choice(self.single_best, self.configs[self.single_best], 0.0, {})

    def choose(self, features: Features) -> Choice:
        """Choose a configuration, and name the features that decided.

        A missing feature counts as its median. A feature's importance is how far the choice's
        advantage over the runner-up shrinks when that feature is replaced by its median.
        """
        medians = np.median(self.features, axis=0)
        row = np.array([list(map(features.get, self.feature_names, medians))], float)
        chosen = int(self._selector.choose(row)[0])
        if list(self.configs)[chosen] == self.single_best:
            return self.fallback()
        ablated = np.where(np.eye(row.size), medians, row)
        leads = self._selector.leads(np.vstack([row, ablated]))
        advantages = leads[:, chosen] - np.delete(leads, chosen, axis=1).max(axis=1)
        importances, label = advantages[0] - advantages[1:], list(self.configs)[chosen]
        order = np.argsort(-importances, kind="stable")[:_MOST_REASONS]
        order = order[importances[order] > _LEAST_PART * max(0, importances.max())]
        reasons = {self.feature_names[it]: float(row[0, it]) for it in order}
        return Choice(label, self.configs[label], float(leads[0, chosen]), reasons)


def read_tuned(path: Path) -> TunedSelector:
    if not path.is_file():
        raise InputError(f"{path}: no such file; give one that `fml tune` wrote")
    with path.open("rb") as file:
        if not file.read(MAX_BYTES + 1).lstrip().startswith(b"{") or file.tell() > MAX_BYTES:
            raise InputError(f"{path}: not JSON of up to 64 MB; give what `fml tune --out` wrote")
    tuned = decode_stored(path.read_bytes(), TunedSelector, "hyper-agent", VERSION, path)
    widths = ({len(row) for row in rows} for rows in (tuned.features, tuned.utility))
    is_sound = list(widths) == [{len(tuned.feature_names)}, {len(tuned.configs)}]
    is_sound &= len(tuned.features) == len(tuned.utility) and len(tuned.configs) > 1
    is_sound &= bool(tuned.feature_names) or tuned.hyperparameters.method == "single best"
    if not (is_sound and tuned.single_best in tuned.configs):
        raise InputError(f"{path}: damaged hyper-agent (its tables do not match); tune it again")
    return tuned


@cache
def shipped() -> TunedSelector:
    """Return the selector that comes with fml."""
    return read_tuned(Path(__file__).with_name("shipped.json"))
