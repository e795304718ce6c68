"""Give names to the channels, symbols and actions of a grid that was recorded without any."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from fml_engine.contract.errors import InputError
from fml_engine.contract.space import Space

Names = Sequence[str] | Mapping[int, str]


def with_names(
    space: Space, channels: Names | None, symbols: Names | None, actions: Names | None
) -> Space:
    """An action goes by the number that it is played as, or else by its place."""
    by_number = all(it.isdecimal() for it in space.actions)
    played = {int(it) if by_number else at: it for at, it in enumerate(space.actions)}
    own = _checked("channels", channels, range(len(space.channels)))
    meanings = _checked("actions", actions, range(max(played) + 1))
    if symbols and (space.channels or space.tile):
        raise InputError("the grids have no symbols; name their channels, if they have those")
    return replace(
        space,
        channels=tuple(own.get(at, it) for at, it in enumerate(space.channels)),
        symbols=space.symbols | _checked("symbols", symbols, range(-(2**31), 2**31)),
        meanings=space.meanings | {played[at]: it for at, it in meanings.items() if at in played},
    )


def _checked(kind: str, given: Names | None, numbers: range) -> dict[int, str]:
    if given is None:
        return {}
    is_listed = isinstance(given, list | tuple)
    names = (
        dict(given) if isinstance(given, Mapping) else dict(enumerate(given if is_listed else ()))
    )
    is_sound = all(isinstance(at, int) and isinstance(it, str) for at, it in names.items())
    if not (names and is_sound and len(set(names.values())) == len(names)):
        raise InputError(f"{kind} is {given!r:.60}; give a list of different names")
    if not all(it in numbers for it in names):
        raise InputError(
            f"{kind} is {given!r:.60}, but the data has {len(numbers)}; name only those"
        )
    return names
