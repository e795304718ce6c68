"""The game of a stored episode. A results file keeps a user's game, and no path to it."""

import atexit
import functools
import shutil
import tempfile
import zlib
from pathlib import Path

import msgspec

from fml.games.registry import files_of, named_games
from fml.games.versus import AGAINST
from fml_engine.contract.files import MAX_STORED_BYTES
from fml_engine.contract.identity import why_unknown
from fml_engine.contract.sources import fml_code
from fml_engine.contract.state import Game
from fml_engine.vgdl.parameter_set import file_and_settings, read_with_settings


class _Packed(msgspec.Struct):
    entry: str  # what `load_game` is given: a file, or a folder that holds the others
    files: dict[str, bytes]


def is_game_of(game: Game, name: str, digest: str, agent_settings: str) -> bool:
    """Tell whether `game` is the one that a stored episode was played in.

    The digest of an environment or an opponent depends on the fml that took it. Where it cannot be
    taken again, the name has to do: a replay's ending is checked in any case.
    """
    is_code = game.is_environment or AGAINST in name
    other_fml = msgspec.json.decode(agent_settings).get("fml_code") != fml_code()
    by_name = is_code and (other_fml or bool(why_unknown(digest)))
    return game.digest == digest or (by_name and game.name == name)


def pack_game(path: Path, name: str) -> bytes | None:
    """Compress a game's files. Return None if every installation finds the game by its name."""
    named = named_games().get(name.partition(AGAINST)[0])
    if named and named.source != "FML_GAMES" and named.path.resolve() == path.resolve():
        return None
    path, settings = file_and_settings(path)
    files = {it.name: it.read_bytes() for it in files_of(path)}
    if settings:
        files[path.name] = "".join(f"{it}\n" for it in read_with_settings(path, settings)).encode()
    return zlib.compress(msgspec.msgpack.encode(_Packed(path.name, files)))


@functools.cache
def unpack_game(packed: bytes) -> Path:
    """Return the game's path in a temporary folder, which lasts as long as the process."""
    content = zlib.decompressobj().decompress(packed, MAX_STORED_BYTES)
    game, scratch = msgspec.msgpack.decode(content, type=_Packed), tempfile.mkdtemp(prefix="fml-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    entry = Path(scratch, _plain(game.entry))
    folder = entry.parent if game.entry in game.files else entry
    folder.mkdir(exist_ok=True)
    for name, text in game.files.items():
        (folder / _plain(name)).write_bytes(text)
    return entry


def _plain(name: str) -> str:
    """Return a stored file name, or refuse one that could lead out of the folder."""
    if name in ("", "..") or "\0" in name or Path(name).name != name:
        raise msgspec.DecodeError(f"a game's file is called {name!r}")
    return name
