"""The games of an experiment, and work that fills a folder for each of them."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fml.common.labels import counted, labelled
from fml.experiments.stages import Stages, prefixed
from fml.games.registry import is_one_game, load_games, renamed
from fml.workers.folders import fill_folders
from fml.workers.tasks import Task
from fml_engine.contract.errors import InputError, require_kind
from fml_engine.contract.files import file_name
from fml_engine.contract.state import Game, GameLike, require_game


class Shard(NamedTuple):
    """One of several equal parts of the work. `number` counts from 0."""

    number: int = 0
    parts: int = 1

    def takes(self, place: int) -> bool:
        return place % self.parts == self.number


def parse_shard(text: object) -> Shard:
    """Read `I/N`. Job arrays count from 0 or from 1, so 0/N is the same part as N/N."""
    if text is None:
        return Shard()
    match = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", str(text))
    if not (match and 0 < int(match[2]) >= int(match[1])):
        raise InputError(f"shard is {text!r}; write I/N, like 3/8, with I up to N")
    return Shard((int(match[1]) - 1) % int(match[2]), int(match[2]))


class GameSet(NamedTuple):
    games: list[Game]
    alone: bool  # one game was named, and no suite, so it needs no sub-folder and no heading

    def folder(self, parent: Path, game: Game) -> Path:
        return parent if self.alone else parent / file_name(game.name)

    def stages(self, stages: Stages, game: Game) -> Stages:
        return stages if self.alone else prefixed(stages, game.name)

    def shard(self, shard: str | None) -> "GameSet":
        """Return the games of one part, such as "3/8"."""
        if (part := parse_shard(shard)).parts > len(self.games):
            most = counted(len(self.games), "part")
            raise InputError(f"--shard deals out whole games; give at most {most}")
        return self._replace(games=[it for place, it in enumerate(self.games) if part.takes(place)])

    def fill(
        self, out: Path, tasks: list[Task], workers: int, cluster: Any, stages: Stages, title: str
    ) -> list[Any]:
        """Call each task's `function(game, folder, *arguments)`, and return the results.

        The calls go to worker processes, as one stage called `title`, if they need isolation or can
        overlap. Otherwise they run here in turn, and are also given `workers` and their `stages`.
        """
        by_folder = {self.folder(out, task.game): task for task in tasks}
        if cluster or any(task.limits for task in tasks) or min(workers, len(tasks)) > 1:
            return fill_folders(by_folder, workers, cluster, stages(title))
        return [
            function(game, folder, *arguments, workers, self.stages(stages, game))
            for folder, (function, game, arguments, _) in by_folder.items()
        ]


def load_each(given: object, **endings: Any) -> list[tuple[Game, Path | None]]:
    """Load one or several names, suites, paths or games. Return each game once, with its file.

    `endings` are keywords of `load_game`. The keys of a mapping name its games.
    """
    loaded: dict[object, tuple[Game, Path | None]] = {}
    for label, item in labelled("games", given):
        if isinstance(item, str | os.PathLike):
            found = load_games([os.fspath(item)], **endings)
        elif any(it is not None for it in endings.values()):
            raise InputError("max_ticks, win and loss are for a name; give them to fml.load_game")
        else:
            require_kind("game", item, GameLike, "what fml.load_game(...) returns, or a name")
            found = [(require_game(item), None)]
        if label and len(found) > 1:
            raise InputError(f"{label} names the suite {item}; give each game its own label")
        for game, path in found:
            source = path.resolve() if path else item if isinstance(item, str) else id(item)
            game = renamed(game, label) if label else game
            loaded.setdefault((source, game.name), (game, path))
    return list(_numbered(loaded.values()))


def _numbered(games: Iterable[tuple[Game, Path | None]]) -> Iterator[tuple[Game, Path | None]]:
    """Number different environments of one name, such as those of two lambdas: `Maze #2`."""
    digests: dict[str, list[str]] = {}
    for game, path in games:
        if game.digest not in (known := digests.setdefault(game.name, [])):
            known.append(game.digest)
        earlier = known.index(game.digest) if game.is_environment else 0
        yield renamed(game, f"{game.name} #{earlier + 1}") if earlier else game, path


def load_game_set(given: object, **endings: Any) -> GameSet:
    """Load all games before any work starts. Results go by name, so the names must differ."""
    loaded, places = load_each(given, **endings), dict[str, object]()
    for game, path in loaded:
        if first := places.get(game.name):
            raise InputError(
                f"{path or game.name}: has the same name as {first}; "
                "leave out one, or name it by adding ,label=NAME"
            )
        places[game.name] = path or "an earlier one"
    names = [item if isinstance(item, str) else "" for _, item in labelled("games", given)]
    return GameSet([game for game, _ in loaded], is_one_game(names))
