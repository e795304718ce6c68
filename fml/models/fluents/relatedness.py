"""Tell whether episodes of a GDL game are of a given world, by the relations that they share."""

from collections.abc import Hashable, Sequence

from fml.models.core.relatedness import MOST_STARTS, World
from fml_datasets.fluents.episode import FluentEpisode


def difference(episodes: Sequence[FluentEpisode], world: World) -> str | None:
    """Most fluents and most moves must be of known relations. Any game has a `noop`."""
    turn = world.starts[0].turn
    if not turn or turn.roles != episodes[0].turns[0].roles:
        return None
    turns = [it for episode in episodes[:MOST_STARTS] for it in episode.turns]
    choices = [move for legal in turn.legal if len(legal) > 1 for move in legal]
    for what, ours, theirs in (
        ("fluents", {fluent for it in turns for fluent in it.fluents}, turn.fluents),
        ("moves", {move for it in turns for legal in it.legal for move in legal}, choices),
    ):
        known = set(map(_relation, ours))
        unknown = [it for it in theirs if _relation(it) not in known]
        if 2 * len(unknown) > len(theirs):
            share = "none" if len(unknown) == len(theirs) else "few"
            return f"the model knows {share} of this game's {what}, such as {unknown[0]:.60}"
    return None


def _relation(term: str) -> Hashable:
    """Return the name and the number of arguments."""
    words = term.replace("(", " ").replace(")", " ").split()
    return words[0], len(words) - 1
