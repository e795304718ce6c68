"""The tables of a results file, and the checks that a file holds what they should."""

import sqlite3
from pathlib import Path
from typing import Annotated, Any

import msgspec

from fml.results.accuracy import Accuracy
from fml_engine.contract.errors import InputError

VERSION = 3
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
_SINCE_VERSION_1 = {  # columns, which a new file gets as an old one does
    "games": ("files", "BLOB"),  # see `game_files`; `path` is only in rows of version 1
    "episodes": ("algorithms", "TEXT"),  # JSON: the moves of each search, if MCTS handed over
}
# A file may lack these. The first three are made when they are first needed.
SEEDS = "CREATE TABLE IF NOT EXISTS main.seeds (seed INTEGER PRIMARY KEY)"  # of the comparisons
ILLEGAL_MOVES = """CREATE TABLE IF NOT EXISTS main.illegal_moves (
    digest TEXT, agent TEXT, model TEXT, level INTEGER, seed INTEGER, count INTEGER,
    UNIQUE (digest, agent, model, level, seed))"""
ACCURACY = """CREATE TABLE IF NOT EXISTS main.accuracy (
    digest TEXT, model TEXT, test TEXT, figures TEXT,  -- the last three are JSON
    UNIQUE (digest, model))"""
_COSTS = """CREATE TABLE IF NOT EXISTS main.costs (  -- version 3 added it
    digest TEXT, model TEXT, size INTEGER, fit_seconds REAL, UNIQUE (digest, model))"""
OPTIONAL = {"seeds": SEEDS, "illegal_moves": ILLEGAL_MOVES, "accuracy": ACCURACY, "costs": _COSTS}
_TEXTS = "typeof({0}) = 'text' AND length(CAST({0} AS BLOB)) <= 65536"
_VALID = {  # SQLite lets any column hold anything
    "games": " AND ".join(map(_TEXTS.format, ("digest", "name", "coalesce(path, '')")))
    + " AND typeof({games}) IN ('blob', 'null')",
    "agents": " AND ".join(map(_TEXTS.format, ("settings", "label"))),
    "models": " AND ".join(map(_TEXTS.format, ("settings", "label"))),
    "episodes": """typeof(level) = 'integer' AND typeof(seed) = 'integer'
        AND typeof(fml_version) = 'text' AND coalesce(outcome, 'win') IN ('win', 'loss')
        AND typeof(coalesce(score, 0.0)) = 'real' AND typeof(coalesce(cpu_seconds, 0.0)) = 'real'
        AND (typeof(error) = 'text' AND coalesce(ticks, calls) IS NULL OR error IS NULL
            AND typeof(ticks) = 'integer' AND typeof(coalesce(calls, 0)) = 'integer'
            AND typeof(actions) = 'blob' AND score NOT NULL AND cpu_seconds NOT NULL)
        AND game IN (SELECT id FROM games) AND agent IN (SELECT id FROM agents)
        AND model IN (SELECT id FROM models)""",
    "illegal_moves": "typeof(count) = 'integer'",
    "accuracy": " AND ".join(map(_TEXTS.format, ("digest", "model", "test", "figures"))),
    "costs": " AND ".join(map(_TEXTS.format, ("digest", "model")))
    + " AND typeof(size) = 'integer' AND size >= 0"
    + " AND coalesce(fit_seconds, 0.0) BETWEEN 0 AND 1e12",
}
_Whole = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


class _Agent(msgspec.Struct):
    planner: str


class _Model(msgspec.Struct):
    kind: str
    steps: _Whole | None = None
    seed: _Whole | None = None


def check(connection: sqlite3.Connection, path: Path, create: bool) -> None:
    """Refuse a foreign or damaged file. With `create`, set up an empty one or upgrade an old."""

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
                connection.execute("PRAGMA user_version = 1")
    if pragma("application_id") != APPLICATION_ID:
        raise InputError(f"{path}: not a file that `fml compare` wrote; choose another")
    if not 1 <= (version := pragma("user_version")) <= VERSION:
        raise InputError(
            f"{path}: comparison format {version}, but this fml reads {VERSION}; upgrade fml"
        )
    if pragma("quick_check(1)") != "ok":
        raise sqlite3.DatabaseError("it fails SQLite's check")
    added = added_columns(connection)
    for table, valid in _VALID.items():
        if table in OPTIONAL and not has_table(connection, table):
            continue
        query = f"SELECT rowid FROM {table} WHERE NOT ({valid.format_map(added)})"
        if row := connection.execute(query).fetchone():
            raise sqlite3.DatabaseError(f"row {row[0]} of its {table} has a wrong value")
    for table, kind in ("agents", _Agent), ("models", _Model):
        for (settings,) in connection.execute(f"SELECT settings FROM {table}").fetchall():
            msgspec.json.decode(settings, type=kind)
    if has_table(connection, "accuracy"):
        for (figures,) in connection.execute("SELECT figures FROM accuracy").fetchall():
            msgspec.json.decode(figures, type=Accuracy)
    algorithms = added["episodes"]
    query = f"SELECT DISTINCT CAST({algorithms} AS TEXT) FROM episodes WHERE {algorithms} NOT NULL"
    for (moves,) in connection.execute(query):
        msgspec.json.decode(moves, type=dict[str, _Whole])
    if create:
        _upgrade(connection)


def has_table(connection: sqlite3.Connection, name: str, schema: str = "main") -> bool:
    return bool(connection.execute(f"PRAGMA {schema}.table_info({name})").fetchall())


def added_columns(connection: sqlite3.Connection, schema: str = "main") -> dict[str, str]:
    """Return by table the column that version 2 added, or NULL in a file of version 1."""
    is_old = connection.execute(f"PRAGMA {schema}.user_version").fetchone()[0] == 1
    return {table: "NULL" if is_old else name for table, (name, _) in _SINCE_VERSION_1.items()}


def _upgrade(connection: sqlite3.Connection) -> None:
    """Add what later versions have, in one transaction, since another run may be doing so too."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        if (version := connection.execute("PRAGMA user_version").fetchone()[0]) == 1:
            for table, (column, kind) in _SINCE_VERSION_1.items():
                connection.execute(f"ALTER TABLE {table} ADD COLUMN {column} {kind}")
        if version < VERSION:
            connection.execute(_COSTS)
            connection.execute(f"PRAGMA user_version = {VERSION}")
