"""What the representations share to tell whether training data are of the game at hand."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from fml_engine.contract.observation import Observation

MOST_STARTS = 20
_MOST_NAMED = 4


class World(NamedTuple):
    """The game or the dataset that a model is to be used on."""

    name: str
    digest: str
    is_log: bool  # then its name is only a file's, and it may lack actions that were never tried
    starts: Sequence[Observation]


def first_if_all(reasons: Iterator[str | None]) -> str | None:
    """Return the first start's reason to refuse, if every start has one."""
    reason = next(reasons, None)
    return reason if reason and all(reasons) else None


def are_alike(shared: int, changed: int) -> bool:
    """A variant of a game changes no more things than it keeps, or a single one."""
    return changed <= max(shared, 1)


def contrast(lost: Collection[str], new: Collection[str], what: str) -> str:
    """Say which things only the model has, and which only the game."""
    parts = []
    for owner, names in ("model", lost), ("game", new):
        if names:
            more = ", ..." if len(names) > _MOST_NAMED else ""
            parts.append(f"only the {owner} has {', '.join(sorted(names)[:_MOST_NAMED])}{more}")
    return f"they share too few {what} ({'; '.join(parts):.200})"
