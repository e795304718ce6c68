"""Episodes of a GDL game as a DataFrame."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from fml_datasets.fluents.episode import FluentEpisode

_COLUMNS = "episode tick roles fluents legal moves next_fluents goals"


def fluent_transitions(episodes: Sequence[FluentEpisode]) -> Any:
    """Return a row for each transition. `legal`, `moves` and `goals` hold a tuple, by role."""
    import pandas as pd

    rows = [
        (number, tick, old.roles, old.fluents, old.legal, new.moves, new.fluents, new.goals)
        for number, episode in enumerate(episodes)
        for tick, (old, new) in enumerate(pairwise(episode.turns))
    ]
    return pd.DataFrame(rows, columns=_COLUMNS.split())
