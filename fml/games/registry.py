"""Finding and loading games."""

import copy
import os
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import fml_engine.games
from fml.cards.folder import CARDS, DECKS, REPLAYS
from fml.common.labels import require_label, split_label
from fml.games.gvgai import catalogue
from fml.games.versus import AGAINST, Versus, against
from fml_engine.contract.custom import require_extra
from fml_engine.contract.errors import InputError, suggest
from fml_engine.contract.state import Game
from fml_engine.gdl.game import GDLGame
from fml_engine.gdl.kif import SUFFIXES
from fml_engine.vgdl.game import LEVEL_FILE, VGDLGame, find_levels
from fml_engine.vgdl.parameter_set import split_settings
from fml_engine.vgdl.problems import VGDLWarning

_BUNDLED = Path(fml_engine.games.__file__).parent
_OTHERS = {"duel": _BUNDLED / "duel"}  # that are not in VGDL
_OTHERS |= {path.stem: path for path in sorted(_BUNDLED.glob("*.kif"))}
_GYM_ID = re.compile(r"[\w/:.-]+-v\d+(,.*)?")


class NamedGame(NamedTuple):
    """A game that its name is enough to find."""

    source: str  # "bundled", "FML_GAMES" or "fetched"
    path: Path


def load_game(
    source: str | os.PathLike[str] | Callable[[], Any],
    *,
    max_ticks: int | None = None,
    win: Any = None,
    loss: Any = None,
    opponent: Any = None,
    action_choices: Any = None,
    sensor_noise: float | None = None,
    name: str | None = None,
) -> Game:
    """Load a game that `fml games` lists, a .kif file, or VGDL with NAME_lvlK.txt beside it.

    Or load a Gymnasium environment by its id or by a function that makes it. `max_ticks` cuts its
    episodes. `win` and `loss` say which endings count as such, as in "reward>0". `action_choices`
    cuts each dimension of a continuous action into so many values. `sensor_noise`, from 0 to 1,
    puts seeded errors on the values or the grid that it shows.
    In a game of several players, the planner `opponent` takes the other seats.
    `name`, or `,label=NAME` in a text, is what results call the game.
    """
    if isinstance(source, str) and "," in source:
        source, name = split_label(source, name)
    if is_environment(source):
        options = {"action_choices": action_choices, "sensor_noise": sensor_noise}
        game = _load_environment(source, max_ticks, {"win": win, "loss": loss, **options})
    else:
        path = find_game(source)  # type: ignore[arg-type]
        if (max_ticks, win, loss) != (None, None, None):
            raise InputError(f"{path.stem} has its own endings; leave out max-ticks, win and loss")
        if action_choices is not None:
            raise InputError(f"{path.stem} has its own actions; leave out action_choices")
        if sensor_noise is not None:
            raise InputError(f"{path.stem} is no Gymnasium environment; leave out sensor_noise")
        game = _load_file(path)
    game = game if name is None else renamed(game, name)
    return game if opponent is None else against(game, opponent)


def _load_environment(source: Any, max_ticks: Any, options: dict[str, Any]) -> Game:
    """`options` are fml's own. Each may stand among the keywords of a text instead."""
    require_extra("gymnasium", "gymnasium")
    from fml_engine.gym.game import GymGame
    from fml_engine.gym.keywords import parse_keywords
    from fml_engine.gym.making import factory_of

    keywords: dict[str, Any] = {}
    if isinstance(source, str):
        source, keywords = parse_keywords(source.removeprefix("gym:"))
    for key in [it for it in options if it in keywords]:
        if key in ("win", "loss") and not isinstance(keywords[key], str):
            continue  # a condition is text, so this is the environment's own keyword
        if options[key] is not None:
            raise InputError(f"{source} is given {key} twice; leave one out")
        options[key] = keywords.pop(key)
    return GymGame(factory_of(source, keywords), max_ticks, **options)


def renamed(game: Game, name: str) -> Game:
    """Return a copy of a game under another name. That of its opponent still follows."""
    if AGAINST in require_label(name):
        raise InputError(f"a game is called {name!r}; leave out{AGAINST}, which marks an opponent")
    twin = copy.copy(game)
    twin.name = name
    if isinstance(twin, Versus):
        twin.name += game.name.removeprefix(twin.rules.name)
        twin.rules = copy.copy(twin.rules)
        twin.rules.name = name
    return twin


def is_gdl(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def is_duel(path: Path) -> bool:
    return os.path.isfile(path / DECKS)


def files_of(path: Path) -> list[Path]:
    """Return all that the game at a path is read from."""
    if not is_duel(path):
        return [path] if is_gdl(path) else [path, *find_levels(path).values()]
    return [path / name for name in (CARDS, DECKS, REPLAYS) if (path / name).is_file()]


def _load_vgdl(path: Path) -> Game:
    """Load VGDL, without the warnings of an unchanged GVGAI game: only `fml check` lists those."""
    if not (catalogue.is_original(path) and all(map(catalogue.is_original, files_of(path)))):
        return VGDLGame.from_file(path)
    with warnings.catch_warnings(action="ignore", category=VGDLWarning):
        return VGDLGame.from_file(path)


def _load_file(path: Path) -> Game:
    if is_gdl(path):
        return Versus(GDLGame(path))
    if not is_duel(path):
        return _load_vgdl(path)
    from fml.cards.duels import read_duel  # loads pandas

    return Versus(read_duel(path))


def is_environment(source: object) -> bool:
    """Tell whether a source stands for a Gymnasium environment: an id, a factory or an instance."""
    if not isinstance(source, str):
        return callable(source) or hasattr(source, "action_space")
    is_id = _GYM_ID.fullmatch(source) and not (
        os.path.exists(source) or source.startswith("minari:") or source in named_games()
    )
    return source.startswith("gym:") or bool(is_id)


def load_games(given: Sequence[str], **endings: Any) -> list[tuple[Game, Path | None]]:
    """Return each game once, with its file. `endings` are keywords of `load_game`."""
    loaded: dict[object, tuple[Game, Path | None]] = {}
    for item in given:
        text, name = split_label(item, None) if "," in item else (item, None)
        if is_environment(text):
            loaded.setdefault(item, (load_game(item, **endings), None))
            continue
        for path in [find_game(text)] if name else find_games([text]):
            if (path.resolve(), name) not in loaded:
                loaded[path.resolve(), name] = load_game(path, name=name, **endings), path
    return list(loaded.values())


def parse_game(rules: str, levels: Sequence[str], *, name: str = "game") -> Game:
    """Make a game of its VGDL description and its levels, all given as strings.

    A string that opens with a line break, as in triple quotes, loses that and its margin.
    """
    if not isinstance(rules, str):
        raise InputError(f"the rules are {rules!r}; give a string, or load a file with load_game")
    if not (isinstance(levels, list | tuple) and levels and all(type(it) is str for it in levels)):
        raise InputError("cannot read the levels; give a list with one string for each level")
    if not (isinstance(name, str) and name):
        raise InputError(f"name is {name!r}; give a word")
    return VGDLGame.from_strings(name, rules, levels)


def named_games() -> dict[str, NamedGame]:
    """Return the games by name. Of two with one name, that of the earlier source counts."""
    games: dict[str, NamedGame] = {}
    for source, folder in _sources():
        for path in _games_in(folder):
            games.setdefault(path.stem, NamedGame(source, path))
    return games | {name: NamedGame("bundled", path) for name, path in _OTHERS.items()}


def find_game(source: str | os.PathLike[str]) -> Path:
    """Return the path of a game's description, followed by any settings such as `,PAY=2`."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"the game is {source!r}; give a name or the path of a game's file")
    if os.fspath(source).startswith("gym:"):
        raise InputError(f"{source}: this command is for VGDL games; give one, or use `fml run`")
    if "\n" in os.fspath(source):
        raise InputError("this is text, not a name or a path; use fml.parse_game(rules, levels)")
    game, settings = split_settings(os.path.expanduser(source))
    if settings:
        if is_gdl(path := find_game(game)) or is_duel(path):
            raise InputError(f"{game} has no parameters; leave out {settings}")
        return path.with_name(path.name + settings)
    path = Path(game)
    if is_duel(path):
        return path
    if os.fspath(source) in _OTHERS:
        return _OTHERS[os.fspath(source)]
    if source == path.name and path.suffix != ".txt":
        for _, folder in _sources():
            if os.path.isfile(folder / f"{path}.txt"):
                path = folder / f"{path}.txt"
                break
    if not os.path.isfile(path):
        raise InputError(_explain_missing(os.fspath(source), path))
    if (match := LEVEL_FILE.fullmatch(path.name)) and path.with_stem(match[1]).is_file():
        raise InputError(f"{path} is a level; give its game, {path.with_stem(match[1])}")
    return path


def find_games(given: Sequence[str]) -> list[Path]:
    """Return the descriptions that paths, names and suites stand for, each once."""
    suites = catalogue.suites()
    paths = [find_game(name) for item in given for name in suites.get(item, [item])]
    return list({path.resolve(): path for path in paths}.values())


def is_game_name(given: str) -> bool:
    """Tell whether a word stands for games, even ones that are yet to be fetched."""
    return given in _known_names() or is_environment(given) or bool(split_settings(given)[1])


def is_one_game(given: Sequence[str]) -> bool:
    return len(given) == 1 and given[0] not in catalogue.suites()


def _known_names() -> list[str]:
    return list(dict.fromkeys([*named_games(), *catalogue.suites(), *catalogue.game_names()]))


def _sources() -> Iterator[tuple[str, Path]]:
    yield "bundled", _BUNDLED
    for entry in filter(None, os.environ.get("FML_GAMES", "").split(os.pathsep)):
        folder = Path(os.path.expanduser(entry))
        if not os.path.isdir(folder):
            raise InputError(f"FML_GAMES names {entry}, which is not a folder; correct or unset it")
        for inner in ("", *catalogue.GAME_FOLDERS):
            yield "FML_GAMES", folder / inner
    yield "fetched", catalogue.fetched_folder()


def _games_in(folder: Path) -> list[Path]:
    """Return the text files that have a level beside them."""
    files = set(folder.glob("*.txt")) if os.path.isdir(folder) else set()
    levels = filter(None, (LEVEL_FILE.fullmatch(path.name) for path in files))
    return sorted(files & {folder / f"{level[1]}.txt" for level in levels})


def _explain_missing(given: str, path: Path) -> str:
    if given in catalogue.suites():
        return f"{given} is a suite of games; give one of those that `fml games {given}` lists"
    if given == path.stem and not os.path.isfile(f"{given}.txt"):
        if given in catalogue.game_names():
            return (
                f"{given} is a GVGAI game that is not on this machine; "
                "run `fml fetch`, or name a GVGAI checkout in FML_GAMES"
            )
        return f"unknown game {given!r}; {suggest(given, _known_names())}"
    is_folder = os.path.isdir(path)
    folder = path if is_folder else path.parent
    kifs = sorted(folder.glob("*.kif")) if os.path.isdir(folder) else []
    nearby = [file.name for file in [*_games_in(folder), *kifs]]
    way_out = suggest(path.name, nearby) if nearby else "give a game's file or its name"
    return f"{path}: {'a folder, not a game file' if is_folder else 'no such file'}; {way_out}"
