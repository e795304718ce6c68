"""The results file: one SQLite database, to which each episode is committed as it ends."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

import fml
from fml.comparing.plan import Key, Plan
from fml.comparing.tasks import Failure, Played
from fml_engine.contract.errors import InputError

VERSION = 1
APPLICATION_ID = int.from_bytes(b"fmlc")
_PAGE = 512  # every SQLite page size is a multiple
_TABLES = (
    "games (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, name TEXT NOT NULL, path TEXT)",
    "agents (id INTEGER PRIMARY KEY, settings TEXT NOT NULL UNIQUE, label TEXT NOT NULL)",
    """models (id INTEGER PRIMARY KEY, game INTEGER NOT NULL REFERENCES games,
        settings TEXT NOT NULL, label TEXT NOT NULL, UNIQUE (game, settings))""",
    """episodes (
        id INTEGER PRIMARY KEY,
        game INTEGER NOT NULL REFERENCES games,
        agent INTEGER NOT NULL REFERENCES agents,
        model INTEGER NOT NULL REFERENCES models,
        level INTEGER NOT NULL,
        seed INTEGER NOT NULL,
        seat INTEGER NOT NULL DEFAULT 0,  -- with several players, the one whose result this is
        opponents TEXT NOT NULL DEFAULT '[]',  -- and the other seats' [agent, model], as JSON
        fml_version TEXT NOT NULL,
        error TEXT,  -- of a failed episode, which has none of the columns below
        outcome TEXT, score REAL, ticks INTEGER, calls INTEGER, cpu_seconds REAL,
        actions BLOB,  -- a JSON list, compressed with zlib
        UNIQUE (game, agent, model, level, seed, seat, opponents))""",
)
_JOINED = """FROM episodes JOIN games ON games.id = episodes.game
    JOIN agents ON agents.id = episodes.agent JOIN models ON models.id = episodes.model
    WHERE opponents = '[]'"""
_RESULT = ("fml_version", "error", "outcome", "score", "ticks", "calls", "cpu_seconds", "actions")
_ADD = f"""INSERT INTO episodes (game, agent, model, level, seed, {", ".join(_RESULT)})
    SELECT games.id, agents.id, models.id, {", ".join("?" * (2 + len(_RESULT)))}
    FROM games JOIN models ON models.game = games.id, agents
    WHERE digest = ? AND agents.settings = ? AND models.settings = ?
    ON CONFLICT (game, agent, model, level, seed, seat, opponents)
    DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _RESULT)}
    WHERE error IS NOT NULL"""
COLUMNS = {
    "id": "episodes.id",
    "game": "games.name",
    "agent": "agents.label",
    "model": "models.label",
    **{name: name for name in ("level", "seed", "outcome", "score", "ticks", "calls")},
    **{name: name for name in ("cpu_seconds", "error", "fml_version", "digest")},
    "agent_settings": "agents.settings",
    "model_settings": "models.settings",
}


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def register(self, plan: Plan) -> None:
        """Note the plan's games, agents and models, under their newest names."""
        with self._connection as db:
            db.executemany(
                "INSERT INTO agents (label, settings) VALUES (?, ?) "
                "ON CONFLICT (settings) DO UPDATE SET label = excluded.label",
                [(agent.label, agent.settings) for agent in plan.agents],
            )
            for arena in plan.arenas:
                digest = arena.game.digest
                db.execute(
                    "INSERT INTO games (digest, name, path) VALUES (?, ?, ?) ON CONFLICT (digest) "
                    "DO UPDATE SET name = excluded.name, path = coalesce(excluded.path, path)",
                    (digest, arena.game.name, arena.path and str(arena.path)),
                )
                db.executemany(
                    "INSERT INTO models (game, label, settings) "
                    "SELECT id, ?, ? FROM games WHERE digest = ? "
                    "ON CONFLICT (game, settings) DO UPDATE SET label = excluded.label",
                    [(model.label, model.settings, digest) for _, model in plan.pairs(arena)],
                )

    def add(self, ended: Iterable[tuple[Key, Played | Failure]]) -> None:
        """Commit episodes. One that is there already stays as it is, unless it had failed."""
        rows = [(*key[3:], fml.__version__, *_result(it), *key[:3]) for key, it in ended]
        with self._connection as db:
            db.executemany(_ADD, rows)

    def finished(self) -> Iterator[Key]:
        return self._connection.execute(
            f"SELECT digest, agents.settings, models.settings, level, seed {_JOINED} "
            "AND error IS NULL"
        )

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Return the `COLUMNS` of every episode."""
        return self._connection.execute(
            f"SELECT {', '.join(COLUMNS.values())} {_JOINED} "
            "ORDER BY games.id, agents.id, models.id, level, seed"
        )

    def recording(self, episode: int) -> tuple[str, str | None, list[str]]:
        """Return the name and the path of a finished episode's game, and its actions."""
        query = f"SELECT name, path, actions {_JOINED} AND episodes.id = ?"
        name, path, packed = self._connection.execute(query, (episode,)).fetchone()
        return name, path, msgspec.json.decode(zlib.decompress(packed), type=list[str])


@contextmanager
def open_store(path: Path, *, create: bool = False) -> Iterator[Store]:
    """Several processes may have one file open, since SQLite makes their commits take turns."""
    if path.is_dir():
        raise InputError(f"{path}: a folder; give the name of a file, such as results.sqlite")
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.exists():
        raise InputError(f"{path}: no such file; give one that `fml compare --out` wrote")
    try:
        with closing(sqlite3.connect(path.absolute(), timeout=60)) as connection:
            _check(connection, path, create)
            yield Store(connection)
    except sqlite3.OperationalError as error:
        raise InputError(f"{path}: {error}; check the file, its permissions and the disk") from None
    except (sqlite3.DatabaseError, zlib.error, msgspec.DecodeError) as error:
        raise InputError(
            f"{path}: not a comparison, or a damaged one ({error}); restore it or choose another"
        ) from None


def _check(connection: sqlite3.Connection, path: Path, create: bool) -> None:
    def pragma(name: str) -> Any:
        return connection.execute(f"PRAGMA {name}").fetchone()[0]

    pragma("schema_version")  # the first read rolls back a commit that a kill cut short
    if path.stat().st_size % _PAGE:
        raise sqlite3.DatabaseError("cut off")
    if create:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if not path.stat().st_size:
                for table in _TABLES:
                    connection.execute(f"CREATE TABLE {table}")
                connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                connection.execute(f"PRAGMA user_version = {VERSION}")
    if pragma("application_id") != APPLICATION_ID:
        raise InputError(f"{path}: not a file that `fml compare` wrote; choose another")
    if (version := pragma("user_version")) != VERSION:
        raise InputError(
            f"{path}: comparison format {version}, but this fml reads {VERSION}; upgrade fml"
        )
    if pragma("quick_check(1)") != "ok":
        raise sqlite3.DatabaseError("it fails SQLite's check")


def _result(ended: Played | Failure) -> tuple[object, ...]:
    if isinstance(ended, Failure):
        return ended.error, *[None] * 6
    result = ended.result
    actions = zlib.compress(msgspec.json.encode(result.actions))
    return None, result.outcome, result.score, result.ticks, ended.calls, ended.cpu_seconds, actions
