"""Find the files whose paths a user's code can put together from its strings."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

_GAP = re.compile(r"[*}]|%\d*[ds]")  # in a pattern or a template
_ENDING = re.compile(r"([_-].*)?\.[A-Za-z]\w{0,11}")


def files_named(texts: Collection[str], written: Collection[str], start: str) -> Iterator[str]:
    """Yield paths from `start` on which each folder is a string, and the file too, or its ending.

    An ending is what `f"{name}.npy"` or `"*.npy"` leaves. Those among `written` do not count.
    """
    paths = {it for it in texts if os.path.dirname(it) or it == os.pardir}
    names = {*texts, *(part for it in paths for part in re.split(r"[/\\]", it))}
    tails = (_GAP.split(os.path.basename(it))[-1] for it in texts if it not in written)
    endings = tuple(filter(_ENDING.fullmatch, tails))
    for folder in _folders(start, names, {*paths, *map(os.path.dirname, paths)}):
        for entry in _entries(os.path.join(start, folder)):
            if (entry.name in names or entry.name.endswith(endings)) and os.path.isfile(entry):
                yield os.path.join(folder, entry.name)


def _folders(start: str, names: Collection[str], paths: Iterable[str]) -> Iterator[str]:
    waiting, seen = [*sorted(paths, reverse=True), ""], set[str]()
    while waiting:
        place = os.path.join(start, folder := waiting.pop())
        if os.path.isdir(place) and (real := os.path.realpath(place)) not in seen:
            seen.add(real)
            yield folder
            waiting += [os.path.join(folder, it.name) for it in _entries(place) if it.name in names]


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted(entries, key=lambda it: it.name)
    return []
