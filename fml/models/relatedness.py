"""Refuse the model of an unrelated game. `docs/results.md` has the rules.

They set a model's training data against the first observations of a game, so that other levels,
sizes and variants pass, and so do imported traces and logs, which have no digest of the game.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from fml.models.core.relatedness import MOST_STARTS, World
from fml.models.custom import AnyModel
from fml.models.representations import REPRESENTATIONS
from fml_datasets.dataset import Dataset
from fml_datasets.episode import Episode
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation
from fml_engine.contract.state import Game

_MOST_EPISODES = 200  # of training that are looked at, spread evenly


def require_related(model: AnyModel, source: Game | Dataset) -> None:
    """Refuse a game or a dataset unless the model was fitted on one like it.

    A user's model has no training data, and passes.
    """
    trained, representation = _by_game(model.data_), REPRESENTATIONS[model.data_.kind]
    for world in _worlds(source, {digest for _, digest in trained} - {""}) if trained else ():
        reasons = [representation.difference(episodes, world) for episodes in trained.values()]
        if all(reasons):
            ours = model.data_.episodes[0].origin.game
            theirs = f"this {world.name}" if ours == world.name else world.name
            raise InputError(
                f"a model of {ours}, not of {theirs}: {reasons[0]}; "
                f"give the game that it was fitted on, or fit a model on {theirs}"
            )


def _by_game(data: Dataset) -> dict[tuple[str, str], list[Episode]]:
    """Return an even sample of the episodes of each game, by its name and digest."""
    games = defaultdict(list)
    for episode in data.episodes:
        games[episode.origin.game, episode.origin.digest].append(episode)
    return {key: it[:: -(-len(it) // _MOST_EPISODES)] for key, it in games.items()}


def _worlds(source: Game | Dataset, known: Collection[str]) -> Iterator[World]:
    """Yield the games of a source that have none of the `known` digests."""
    if not isinstance(source, Dataset):
        if source.digest not in known and (starts := list(_starts(source))):
            yield World(source.name, source.digest, False, starts)
        return
    for (name, digest), episodes in _by_game(source).items():
        if digest not in known:
            some = episodes[:: -(-len(episodes) // MOST_STARTS)]
            starts = [next(it.observations()) for it in some]
            yield World(name, digest, episodes[0].origin.policy == "log", starts)


def _starts(game: Game) -> Iterator[Observation]:
    for level in islice(game.levels, MOST_STARTS):
        with suppress(InputError):  # a broken level is reported to whoever plays it
            yield (first := game.reset(level).observe())
            yield from REPRESENTATIONS[first.kind].other_starts(game, level, first)
