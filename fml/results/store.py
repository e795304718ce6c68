"""The results file: one SQLite database, to which each episode is committed as it ends."""

import math
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from fml.agents.result import Result
from fml.common.labels import canonical
from fml.common.version import __version__
from fml.games.registry import named_games
from fml.games.versus import AGAINST
from fml.results.accuracy import Accuracies, Accuracy
from fml.results.costs import Cost, Costs
from fml.results.game_files import pack_game, unpack_game
from fml.results.schema import (
    ACCURACY,
    ILLEGAL_MOVES,
    OPTIONAL,
    SEEDS,
    added_columns,
    check,
    has_table,
)
from fml.workers.tasks import Failure
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import without_folders
from fml_engine.contract.state import Game

Key = tuple[str, str, str, int, int]
"""An episode's game digest, agent settings, model settings, level and seed."""
Labels = dict[str, str]
"""The labels of agents or of models, by their settings as canonical JSON."""
GameRecord = tuple[Game, Path | None, Labels]
"""A game, the path of its files if it has any, and its models."""
_MOST_BYTES = 2**26  # of one episode's actions
_JOINED = """FROM episodes JOIN games ON games.id = episodes.game
    JOIN agents ON agents.id = episodes.agent JOIN models ON models.id = episodes.model
    WHERE opponents = '[]'"""
_ENDING = ("fml_version", "error", "outcome", "score", "ticks", "calls", "cpu_seconds", "actions")
_RESULT = *_ENDING, "algorithms"
_IDS = """games.id, agents.id, models.id FROM games JOIN models ON models.game = games.id, agents
    WHERE digest = ? AND agents.settings = ? AND models.settings = ?"""
_FINISHED = """SELECT 1 FROM episodes WHERE (game, agent, model, level, seed) = (?, ?, ?, ?, ?)
    AND opponents = '[]' AND error IS NULL"""
_UNLESS_FINISHED = f"""ON CONFLICT (game, agent, model, level, seed, seat, opponents)
    DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _RESULT)}
    WHERE error IS NOT NULL"""
_ADD = f"""INSERT INTO episodes (level, seed, {", ".join(_RESULT)}, game, agent, model)
    SELECT {"?, " * (2 + len(_RESULT))} {_IDS} {_UNLESS_FINISHED}"""
_PLAYED = "level", "seed", "seat", "opponents", *_ENDING
_MERGE = (
    """INSERT INTO games (digest, name, path, files)
        SELECT digest, name, path, {games} FROM other.games WHERE true
        ON CONFLICT (digest) DO UPDATE SET files = coalesce(files, excluded.files)""",
    "INSERT OR IGNORE INTO agents (settings, label) SELECT settings, label FROM other.agents",
    """INSERT OR IGNORE INTO models (game, settings, label)
        SELECT ours.id, settings, label FROM other.models JOIN other.games g ON g.id = game
        JOIN main.games ours USING (digest)""",
    f"""INSERT INTO episodes (game, agent, model, {", ".join(_PLAYED)}, algorithms)
        SELECT games.id, agents.id, models.id, {", ".join(f"e.{it}" for it in _PLAYED)},
        {{episodes}}
        FROM other.episodes e
        JOIN other.games g ON g.id = e.game JOIN main.games ON games.digest = g.digest
        JOIN other.agents a ON a.id = e.agent JOIN main.agents ON agents.settings = a.settings
        JOIN other.models m ON m.id = e.model
        JOIN main.models ON models.game = games.id AND models.settings = m.settings
        WHERE true {_UNLESS_FINISHED}""",
)
_ROWS = f"""SELECT episodes.id AS id, games.name AS game, agents.label AS agent,
    models.label AS model, level, seed, outcome, score, ticks, calls, cpu_seconds, error,
    fml_version, digest, agents.settings AS agent_settings, models.settings AS model_settings,
    {{episodes}} AS algorithms {_JOINED} ORDER BY games.id, agents.id, models.id, level, seed"""


class Played(NamedTuple):
    """A finished episode, and what it cost."""

    result: Result
    calls: int  # of the model's step, over all moves
    cpu_seconds: float


class Store:
    """An open results file. Episodes are found by their `Key`, and never by a label."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._ids: dict[tuple[str, ...], tuple[int, ...] | None] = {}

    def register(self, seed: int, agents: Labels, games: Iterable[GameRecord]) -> None:
        """Note a comparison's seed, agents, games and models. Known ones take the new labels."""
        self._connection.execute("PRAGMA secure_delete = ON")  # of the paths of version 1
        with self._connection as db:
            db.execute(SEEDS)
            db.execute("INSERT OR IGNORE INTO seeds VALUES (?)", (seed,))
            db.executemany(
                "INSERT INTO agents (settings, label) VALUES (?, ?) "
                "ON CONFLICT (settings) DO UPDATE SET label = excluded.label",
                agents.items(),
            )
            for game, path, models in games:
                db.execute(
                    "INSERT INTO games (digest, name, files) VALUES (?, ?, ?) ON CONFLICT (digest) "
                    "DO UPDATE SET name = excluded.name, files = iif(?4, excluded.files, files), "
                    "path = iif(?4, NULL, path)",
                    (game.digest, game.name, path and pack_game(path, game.name), bool(path)),
                )
                db.executemany(
                    "INSERT INTO models (game, label, settings) "
                    "SELECT id, ?, ? FROM games WHERE digest = ? "
                    "ON CONFLICT (game, settings) DO UPDATE SET label = excluded.label",
                    [(label, settings, game.digest) for settings, label in models.items()],
                )

    def add(self, ended: Iterable[tuple[Key, Played | Failure]]) -> None:
        """Commit episodes. One that is there already stays as it is, unless it had failed."""
        with self._connection as db:
            for key, it in ended:
                db.execute(_ADD, (*key[3:], __version__, *_result(it), *key[:3]))
                if isinstance(it, Played) and it.result.illegal_moves is not None:
                    db.execute(ILLEGAL_MOVES)
                    row = *key, it.result.illegal_moves
                    db.execute("INSERT OR IGNORE INTO illegal_moves VALUES (?, ?, ?, ?, ?, ?)", row)

    def illegal_moves(self) -> dict[Key, int]:
        """Return the number of illegal moves in each episode on a model of a GDL game."""
        if not has_table(self._connection, "illegal_moves"):
            return {}
        return {row[:5]: row[5] for row in self._connection.execute("SELECT * FROM illegal_moves")}

    def add_accuracy(self, digest: str, model: str, test: str, accuracy: Accuracy) -> None:
        """Commit a model's accuracy, in place of that on any other test."""
        with self._connection as db:
            db.execute(ACCURACY)
            row = digest, model, test, msgspec.json.encode(accuracy).decode()
            db.execute("INSERT OR REPLACE INTO accuracy VALUES (?, ?, ?, ?)", row)

    def accuracies(self) -> Accuracies:
        figures = self._of_accuracy("figures").items()
        return {key: msgspec.json.decode(it, type=Accuracy) for key, it in figures}

    def tests(self) -> dict[tuple[str, str], str]:
        """Return what each of the `accuracies` was measured on."""
        return self._of_accuracy("test")

    def _of_accuracy(self, column: str) -> dict[tuple[str, str], str]:
        if not has_table(self._connection, "accuracy"):
            return {}
        rows = self._connection.execute(f"SELECT digest, model, {column} FROM accuracy")
        return {row[:2]: row[2] for row in rows}

    def add_cost(self, digest: str, model: str, cost: Cost) -> None:
        """Commit a model's cost. One without a time leaves a stored one as it is."""
        conflict = "IGNORE" if cost.fit_seconds is None else "REPLACE"
        with self._connection as db:
            row = digest, model, cost.size, cost.fit_seconds
            db.execute(f"INSERT OR {conflict} INTO costs VALUES (?, ?, ?, ?)", row)

    def costs(self) -> Costs:
        if not has_table(self._connection, "costs"):
            return {}
        return {row[:2]: Cost(*row[2:]) for row in self._connection.execute("SELECT * FROM costs")}

    def has(self, key: Key) -> bool:
        """Tell whether the episode is stored and did not fail."""
        if key[:3] not in self._ids:
            self._ids[key[:3]] = self._connection.execute(f"SELECT {_IDS}", key[:3]).fetchone()
        ids = self._ids[key[:3]]
        return bool(ids and self._connection.execute(_FINISHED, (*ids, *key[3:])).fetchone())

    def mean_seconds(self) -> dict[tuple[str, ...], float]:
        """Return an episode's mean CPU time, by game digest, agent and model settings."""
        rows = self._connection.execute(
            f"SELECT digest, agents.settings, models.settings, avg(cpu_seconds) {_JOINED} "
            "AND error IS NULL GROUP BY episodes.game, agent, model"
        )
        return {row[:3]: row[3] for row in rows}

    def game_files(self) -> dict[str, str | None]:
        """Return by digest where each game can be loaded from, unless it has no files."""
        digests = self._connection.execute("SELECT digest FROM games").fetchall()
        return {digest: self._game_file(digest) for (digest,) in digests}

    def _game_file(self, digest: str) -> str | None:
        column = added_columns(self._connection)["games"]
        query = f"SELECT name, path, {column} FROM games WHERE digest = ?"
        name, path, files = self._connection.execute(query, (digest,)).fetchone()
        if files:
            return str(unpack_game(files))
        named = named_games().get(name.partition(AGAINST)[0])
        return str(path) if path else named and str(named.path)

    def definitions(self) -> list[tuple[str, str, Any]]:
        """Return what files must agree on to be merged, as rows of a kind, a name and a value."""
        queries = [
            "'the game', name, digest FROM games",
            "'the agent', label, settings FROM agents",
            "'the model', label || ' of ' || name, settings "
            "FROM models JOIN games g ON g.id = game",
            "'the version of fml', '', fml_version FROM episodes",
        ]
        if has_table(self._connection, "seeds"):
            queries.append("'the seed', '', seed FROM seeds")
        return [row for it in queries for row in self._connection.execute(f"SELECT DISTINCT {it}")]

    def merge(self, path: Path) -> None:
        """Add the episodes of another file, which has been checked, as `add` would."""
        self._connection.execute("ATTACH ? AS other", (str(path),))
        added = added_columns(self._connection, "other")
        with self._connection as db:
            for name, creation in OPTIONAL.items():
                if has_table(db, name, "other"):
                    db.execute(creation)
                    db.execute(f"INSERT OR IGNORE INTO main.{name} SELECT * FROM other.{name}")
            for statement in _MERGE:
                db.execute(statement.format_map(added))
        self._connection.execute("DETACH other")

    def rows(self) -> sqlite3.Cursor:
        """Return a cursor over all episodes, without their actions."""
        return self._connection.execute(_ROWS.format_map(added_columns(self._connection)))

    def recording(self, episode: int) -> tuple[str, str | None, list[str]]:
        """Return the name and the path of a finished episode's game, and its actions."""
        query = f"SELECT name, digest, actions {_JOINED} AND episodes.id = ?"
        name, digest, packed = self._connection.execute(query, (episode,)).fetchone()
        actions = zlib.decompressobj().decompress(packed, _MOST_BYTES)
        return name, self._game_file(digest), msgspec.json.decode(actions, type=list[str])


@contextmanager
def open_store(path: Path, *, create: bool = False) -> Iterator[Store]:
    """Open and check a results file. Several processes may do so, since SQLite locks commits."""
    if path.is_dir():
        raise InputError(f"{path}: a folder; give the name of a file, such as results.sqlite")
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.exists():
        raise InputError(f"{path}: no such file; give one that `fml compare --out` wrote")
    try:
        with closing(sqlite3.connect(path.absolute(), timeout=60)) as connection:
            check(connection, path, create)
            yield Store(connection)
    except sqlite3.OperationalError as error:
        raise InputError(f"{path}: {error}; check the file, its permissions and the disk") from None
    except (sqlite3.DatabaseError, zlib.error, msgspec.DecodeError, RecursionError) as error:
        raise InputError(
            f"{path}: not a comparison, or a damaged one ({error}); restore it or choose another"
        ) from None


def _result(ended: Played | Failure) -> tuple[object, ...]:
    """Return the columns from `error` to `algorithms`."""
    if isinstance(ended, Failure):
        return without_folders(ended.error), *[None] * 7
    result = ended.result
    if math.isnan(result.score):  # SQLite would store it as NULL
        return "its score is not a number", *[None] * 7
    actions = zlib.compress(msgspec.json.encode(result.actions))
    ending = result.outcome, result.score, result.ticks, ended.calls, ended.cpu_seconds, actions
    return None, *ending, canonical(result.algorithms) if result.algorithms else None
