"""Import the JSON Lines traces that the Java framework's recorder writes."""

import gzip
import zlib
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np

from fml_datasets.episode import Origin
from fml_datasets.objects.episode import Frame, ObjectEpisode, first_flaw, offsets_of
from fml_engine.contract.board import OBJECT
from fml_engine.contract.errors import InputError, suggest
from fml_engine.contract.observation import Outcome

SUFFIXES = (".jsonl", ".jsonl.gz")
MAX_CHARACTERS = 2**27
_STEP_LIMIT = 2001  # after this many ticks the framework calls any game lost
_WAY_OUT = "mend the line or leave this trace out"

T = TypeVar("T")
Int32 = Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**31)]


class _Type(msgspec.Struct):
    category: str
    hidden: bool


class _Header(msgspec.Struct):
    game: str
    level: Int32
    seed: Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
    policy: str
    block_size: int
    width: int
    height: int
    actions: tuple[str, ...]
    types: dict[str, _Type]


class _Line(msgspec.Struct):
    action: str | None
    outcome: Outcome
    score: float
    health: Int32
    resources: dict[str, Int32]
    set: list[tuple[Int32, str, Int32, Int32, Int32, Int32, float, float]]
    gone: list[Int32]


def read_trace(path: Path) -> ObjectEpisode:
    """Read one episode: a header line, then a line for each frame. Errors name the line."""
    rows = [(number, row) for number, row in enumerate(_text(path).split("\n"), 1) if row.strip()]
    if len(rows) < 2:
        raise InputError(f"{path}: a trace needs a header line and a first state; record it again")
    header = _parse(path, *rows[0], _Header)
    places = [f"{path}:{number}" for number, _ in rows[1:]]
    lines = [_parse(path, number, row, _Line) for number, row in rows[1:]]

    types = {name: (number, it.hidden) for number, (name, it) in enumerate(header.types.items())}
    changed: list[tuple[Any, ...]] = []
    frames = []
    for tick, (place, line) in enumerate(zip(places, lines, strict=True)):
        if (line.action is None) != (tick == 0):
            raise InputError(f"{place}: only the first state must lack an action; {_WAY_OUT}")
        if tick and lines[tick - 1].outcome:
            raise InputError(f"{place}: play goes on after the ending; {_WAY_OUT}")
        for key, name, *shape in sorted(line.set):
            if name not in types:
                raise InputError(f"{place}: the header lacks type {name!r}; {suggest(name, types)}")
            changed.append((key, types[name][0], *shape, types[name][1]))
        held = {name: count for name, count in line.resources.items() if count}
        legal = () if line.outcome else header.actions
        frames.append(Frame(line.action or "NIL", line.score, line.health, held, legal))

    outcome = lines[-1].outcome
    board = header.width, header.height, header.block_size
    episode = ObjectEpisode(
        origin=Origin(header.game, "", header.level, header.seed, header.policy, *board),
        type_names=tuple(types),
        categories=tuple(it.category for it in header.types.values()),
        frames=frames,
        changed=np.array(changed, OBJECT),
        changed_starts=offsets_of([len(line.set) for line in lines]),
        gone=np.array([key for line in lines for key in sorted(line.gone)], np.int32),
        gone_starts=offsets_of([len(line.gone) for line in lines]),
        outcome=outcome,
        terminated=outcome == "win" or (outcome == "loss" and len(lines) - 1 != _STEP_LIMIT),
    )
    if flaw := first_flaw(episode):
        raise InputError(f"{places[flaw[0]]}: {flaw[1]}; {_WAY_OUT}")
    return episode


def _text(path: Path) -> str:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: cut off or damaged ({error}); copy or record it again") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path}: over {MAX_CHARACTERS:,} characters; record shorter episodes")
    return text


def _parse(path: Path, number: int, row: str, struct: type[T]) -> T:
    try:
        return msgspec.json.decode(row, type=struct)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path}:{number}: {error}; {_WAY_OUT}") from None
