"""Tell whether episodes of objects are of a given world, by the types that they share."""

from collections.abc import Iterator, Sequence

import numpy as np

from fml.models.core.relatedness import World, are_alike, contrast, first_if_all
from fml_datasets.objects.episode import ObjectEpisode
from fml_engine.contract.observation import Observation


def difference(episodes: Sequence[ObjectEpisode], world: World) -> str | None:
    return first_if_all(_differences(episodes, world)) if len(world.starts[0].objects) else None


def _differences(episodes: Sequence[ObjectEpisode], world: World) -> Iterator[str | None]:
    """Yield for each start of the world how its types differ from the episodes', or None if little.

    Types are compared by name and category. Avatars, floors and walls are in any game, so sharing
    them counts for nothing.
    """
    declared, shown = set[tuple[str, str]](), set[tuple[str, str]]()
    for episode in episodes:
        types = list(zip(episode.type_names, episode.categories, strict=True))
        declared.update(types)
        visible = episode.changed["type"][~episode.changed["hidden"]]
        shown.update(types[it] for it in np.unique(visible))
    recorded, origin = next(episodes[0].observations()), episodes[0].origin
    # A trace names its game, and lists only the types that it met.
    named_so = origin.game == world.name and not (origin.digest and world.digest)
    for start in world.starts:
        types = list(zip(start.type_names, start.categories, strict=True))
        present = {types[it] for it in np.unique(start.objects["type"])}
        lost, new = shown - set(types), present - declared
        common = (shown | present) - lost - new - _scenery(recorded) - _scenery(start)
        shared = sum(category != "avatar" for _, category in common)
        changed = len(lost) + (set(recorded.actions) != set(start.actions))
        only_adds = not changed and all(category != "avatar" for _, category in new)
        is_extension = only_adds and len(new) < 2 * shared
        if are_alike(shared, changed + len(new)) or is_extension or (named_so and shared):
            yield None
        else:
            yield contrast([it for it, _ in lost], [it for it, _ in new], "types of object")


def _scenery(seen: Observation) -> set[tuple[str, str]]:
    """Return the static types that cover a quarter of the board, or of its rim."""
    x, y, types = (seen.objects[it] for it in ("x", "y", "type"))
    block, count = seen.block_size, len(seen.type_names)
    columns, rows = seen.width / block, seen.height / block
    on_rim = (np.minimum(x, y) < block) | (x >= seen.width - block) | (y >= seen.height - block)
    covers = np.bincount(types, minlength=count) >= rows * columns / 4
    covers |= np.bincount(types[on_rim], minlength=count) >= (rows + columns - 2) / 2
    covering = ((seen.type_names[it], seen.categories[it]) for it in np.flatnonzero(covers))
    return {it for it in covering if it[1] == "static"}
