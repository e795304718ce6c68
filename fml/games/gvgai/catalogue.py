"""What we know of the GVGAI games without having them: origin, names, digests and suites."""

import json
import os
from pathlib import Path

import platformdirs

from fml_engine.contract.files import file_digest

REVISION = "e58ff6597319155218759cc178931e05b81b524c"
ARCHIVE_URL = f"https://github.com/GAIGResearch/GVGAI/archive/{REVISION}.zip"
GAME_FOLDERS = ("examples/gridphysics", "examples/contphysics")  # within a checkout
CREDIT = (
    "The games are by Perez-Liebana, Samothrakis, Togelius, Schaul, Lucas and the other "
    f"contributors to github.com/GAIGResearch/GVGAI (revision {REVISION[:7]}). "
    "Their licence is GPL-3.0; they are not part of fml."
)

_HERE = Path(__file__).parent


def digests() -> dict[str, str]:
    """Return the SHA-256 of each game and level file, by file name."""
    lines = (_HERE / "digests.txt").read_text().splitlines()
    return {name: digest for digest, name in map(str.split, lines)}


def is_original(path: Path) -> bool:
    """Tell whether a file is one of GVGAI's, unchanged."""
    wanted = digests().get(path.name)
    return bool(wanted) and path.is_file() and file_digest(path) == wanted


def game_names() -> list[str]:
    return [name.removesuffix(".txt") for name in digests() if "_lvl" not in name]


def suites() -> dict[str, list[str]]:
    named: dict[str, list[str]] = json.loads((_HERE / "suites.json").read_text())
    return named


def fetched_folder() -> Path:
    """Return where `fetch` puts the games, whether or not it has."""
    cache = os.environ.get("FML_CACHE") or platformdirs.user_cache_dir("fml", appauthor=False)
    return Path(os.path.expanduser(cache), f"gvgai-{REVISION[:7]}")
