"""Plain ways to look at observations and episodes, independent of the code under test."""

import gzip
import json
from collections import Counter

BUNDLED = ["crates", "gallery", "golems", "keyhunt", "orchard", "roadworks", "smithy", "thaw"]
FIELDS = ["id", "type", "x", "y", "w", "h", "ox", "oy"]


def sprites(seen):
    rows = seen.objects[FIELDS].tolist()
    return {row[0]: [row[0], seen.type_names[row[1]], *row[2:]] for row in rows}


def entries(seen):
    objects = seen.objects[["type", "x", "y"]].tolist()
    return Counter((seen.type_names[kind], x, y) for kind, x, y in objects)


def places(seen, name):
    return sorted((x, y) for kind, x, y in entries(seen).elements() if kind == name)


def state_of(seen):
    """The state without headings."""
    return entries(seen), seen.score, seen.resources, seen.outcome


def everything(seen):
    board = seen.width, seen.height, seen.block_size
    facts = seen.tick, seen.last_action, seen.actions, seen.score, seen.health, seen.resources
    return sprites(seen), seen.objects["hidden"].tolist(), board, facts, seen.outcome


def content(data):
    return [
        (it.origin, it.terminated, [everything(seen) for seen in it.observations(hidden=True)])
        for it in data.episodes
    ]


def trace_lines(episode):
    """Return an episode as the lines of a Java trace, with its types in another order."""
    frames = list(episode.observations(hidden=True))
    types = {}
    for seen in frames:
        for kind, hidden in seen.objects[["type", "hidden"]].tolist():
            types[seen.type_names[kind]] = {"category": seen.categories[kind], "hidden": hidden}
    origin = episode.origin._asdict()
    del origin["digest"]
    lines = [origin | {"actions": frames[0].actions, "types": dict(reversed(types.items()))}]
    before = {}
    for seen in frames:
        now = sprites(seen)
        line = {name: getattr(seen, name) for name in ("outcome", "score", "health", "resources")}
        line["action"] = seen.last_action if seen.tick else None
        line["set"] = [row for key, row in now.items() if before.get(key) != row]
        line["gone"] = [key for key in before if key not in now]
        lines.append(line | {"draws": 0})
        before = now
    return [json.dumps(line) for line in lines]


def write_traces(data, folder):
    folder.mkdir()
    for number, episode in enumerate(data.episodes):
        text = "\n".join(trace_lines(episode)) + "\n"
        (folder / f"{number:04}.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    return folder


def digest(state):
    return state.interface.hash(state.context, state.buffer)
