"""Downloading the GVGAI games. No other module touches the network."""

import hashlib
import logging
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

import requests

from fml.games.gvgai import catalogue
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import file_digest, locked, write_atomically

MAX_ARCHIVE_BYTES = 2_000_000_000
MAX_FILE_BYTES = 1_000_000
_CHUNK_BYTES = 1 << 18
_SILENCE_SECONDS = 60
_WAY_OUT = "try again, give a mirror with --url, or name a GVGAI checkout in FML_GAMES"

_logger = logging.getLogger("fml")


def fetch(*, url: str | None = None, progress: Callable[[int, int], None] | None = None) -> Path:
    """Put the GVGAI games (GPL-3.0) into the user's cache unless they are there; return the folder.

    `url` names a mirror of the revision's zip archive. `progress` is called with the bytes
    received and their number, which is 0 if the server does not say.
    """
    folder, url = catalogue.fetched_folder(), url or catalogue.ARCHIVE_URL
    if lacking := _lacking(folder):
        with locked(folder.parent), tempfile.TemporaryFile(dir=folder.parent) as archive:
            _download(url, archive, progress or (lambda done, total: None))
            _install(_verified_files(url, archive, lacking), folder)
    _logger.warning(catalogue.CREDIT)  # the level that Python shows by default
    return folder


def _lacking(folder: Path) -> dict[str, str]:
    """Return the digests of the files that are missing or altered."""
    return {
        name: digest
        for name, digest in catalogue.digests().items()
        if not (folder / name).is_file() or file_digest(folder / name) != digest
    }


def _download(url: str, archive: IO[bytes], progress: Callable[[int, int], None]) -> None:
    try:
        with requests.get(url, stream=True, timeout=_SILENCE_SECONDS) as response:
            if not response.ok:
                raise InputError(f"{url}: the server answered {response.status_code}; {_WAY_OUT}")
            total = response.raw.length_remaining or 0
            for chunk in response.iter_content(_CHUNK_BYTES):
                archive.write(chunk)
                if archive.tell() > MAX_ARCHIVE_BYTES:
                    raise InputError(f"{url}: larger than {MAX_ARCHIVE_BYTES:,} bytes; {_WAY_OUT}")
                progress(archive.tell(), total)
    except requests.RequestException as error:
        cause = type(error).__name__
        raise InputError(f"{url}: the download failed ({cause}); {_WAY_OUT}") from error


def _verified_files(url: str, archive: IO[bytes], wanted: dict[str, str]) -> dict[str, bytes]:
    """Return the content of each wanted file. The archive's own paths are never written to."""
    files, seen = {}, set()
    try:
        with zipfile.ZipFile(archive) as members:
            for member in members.infolist():
                folder, _, name = member.filename.partition("/")[2].rpartition("/")
                if folder in catalogue.GAME_FOLDERS and name in wanted:
                    seen.add(name)
                    with members.open(member) as file:
                        content = file.read(MAX_FILE_BYTES)
                    if hashlib.sha256(content).hexdigest() == wanted[name]:
                        files[name] = content
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError):
        raise InputError(f"{url}: not a zip archive, or a damaged one; {_WAY_OUT}") from None
    if bad := [name for name in wanted if name not in files]:
        fault = "has the wrong digest" if bad[0] in seen else "is missing"
        raise InputError(
            f"{url}: {bad[0]} {fault}, so nothing was installed "
            f"({len(bad)} of {len(wanted)} files failed); {_WAY_OUT}"
        )
    return files


def _install(files: dict[str, bytes], folder: Path) -> None:
    """Write the files atomically: a new folder as a whole, or each file in an existing one."""
    if folder.exists():
        for name, content in files.items():
            write_atomically(folder / name, content)
        return
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        draft = Path(scratch, folder.name)
        draft.mkdir()
        for name, content in files.items():
            (draft / name).write_bytes(content)
        draft.rename(folder)
