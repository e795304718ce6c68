"""Random changes to the content of a good file."""

import io
import json
import re
import zipfile
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

from fml.models.storage import digest_of
from fml_engine.vgdl.classes import CLASSES
from fml_engine.vgdl.effect_table import SIGNATURES
from fml_engine.vgdl.kernels.codes import Effect, Termination

TOKEN = re.compile(rb"-?[\w.]+|\s+|.", re.S)
ODD_TOKENS = [
    *b'0 -1 2 64 70000 4294967296 1e400 0.5 nan null true "" [] {} ( ) , ; " ? \xff \0'.split(),
    *(b"", b"\n", b"\t", b"9" * 30, "é".encode()),
]
ODD_NUMBERS = [0, 1, -1, 2, 63, 64, 255, 70_000, -70_000, 2**31 - 1, 2**40, 10**30]
EFFECTS = {effect.name: SIGNATURES[effect].schema for effect in Effect}
SCHEMAS = {name: sprite_class.schema for name, sprite_class in CLASSES.items()} | EFFECTS
WORDS = [*SCHEMAS, *Termination.__members__, "EOS", "TIME", ">", ""]
VALUES = ["0", "-1", "3", "0.01", "99", "400000000", "nan", "True", "CONT", "LEFT", "undoAll", ""]


def spoiled_text(content, rng):
    tokens = TOKEN.findall(content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens))
        tokens[at] = rng.choice(rng.choice([ODD_TOKENS, tokens]))
    return b"".join(tokens[: rng.randrange(len(tokens))] if rng.random() < 0.05 else tokens)


def spoiled_cell(line, rng):
    cells = line.split(b",")
    cells[rng.randrange(len(cells))] = rng.choice([b"0", b"1", b"10", b"30", b"", *cells])
    return b",".join(cells)


def spoiled_value(value, rng):
    """Change one place in nested lists and dicts, mostly keeping its type."""
    if isinstance(value, tuple):
        return tuple(spoiled_value(list(value), rng))
    if isinstance(value, dict) and value:
        keys = list(value)
        (key,) = rng.choices(keys, [len(str(value[it])) ** 0.5 for it in keys])
        return value | {key: spoiled_value(value[key], rng)}
    if isinstance(value, list) and value:
        at = rng.randrange(len(value))
        times = rng.choice([0, 2, *[1] * 14])
        middle = [spoiled_value(value[at], rng)] if times == 1 else [value[at]] * times
        return value[:at] + middle + value[at + 1 :]
    if rng.random() < 0.1:
        return None
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return type(value)(rng.choice([value + 1, value - 1, *ODD_NUMBERS]))
    return rng.choice(["", "x", "NIL", "avatar"])


def spoiled_json(content, rng):
    return json.dumps(spoiled_value(json.loads(content), rng)).encode()


def spoiled_parquet(content, rng):
    table, file = pq.read_table(io.BytesIO(content)), io.BytesIO()
    while True:
        rows = table.to_pylist()
        at = rng.choice([0, rng.randrange(len(rows))])  # the first row describes the world
        rows[at] = spoiled_value(rows[at], rng)
        with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
            pq.write_table(pa.Table.from_pylist(rows, table.schema), file)
            return file.getvalue()


def spoiled_rules(text, rng):
    names = [line.split()[0] for line in text.splitlines() if ">" in line]
    names = [name for name in names if len(name) > 1]
    lines = [line.split(" ") for line in text.split("\n")]
    for _ in range(rng.randint(1, 3)):
        line = rng.choice(lines)
        known = next((word for word in line if word in SCHEMAS), None)
        match rng.randrange(6):
            case 0:
                lines.remove(line)
            case 1:
                lines.insert(lines.index(line), list(line))
            case 2:
                line[rng.randrange(len(line))] = rng.choice(rng.choice([WORDS, names]))
            case 3 if known:
                other = rng.choice(list(CLASSES if known in CLASSES else EFFECTS))
                line[line.index(known) :] = other, f"stype={rng.choice(names)}"
            case _:
                key = rng.choice(list(SCHEMAS[known or "Missile"]))
                line.append(f"{key}={rng.choice([*VALUES, rng.choice(names)])}")
    return "\n".join(map(" ".join, lines))


def spoiled_level(text, rng):
    pieces = list(text)
    for _ in range(rng.randint(1, 20)):
        piece = rng.choice([rng.choice(text), rng.choice("A?é\t \n")])
        pieces[rng.randrange(len(pieces))] = piece * rng.choice([0, 1, 1, 1, 1, 2, 40])
    return "".join(pieces)


def edit_model(source, target, edit):
    """Change the bytes of a model's description, and its digest to match."""
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if name != "sha256"}
    members["model.json"] = edit(members["model.json"])
    with zipfile.ZipFile(target, "w") as archive:
        for name, member in (members | {"sha256": digest_of(members.values())}).items():
            archive.writestr(name, member)


def in_place(edit):
    """Make an edit of bytes from one that changes parsed JSON."""

    def edited(content):
        edit(parsed := json.loads(content))
        return json.dumps(parsed).encode()

    return edited
