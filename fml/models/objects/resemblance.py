"""Give a type that training never saw the rules of the known type that it most resembles.

Only types of its category are considered. The distance adds up what an observation shows: whether
it has a heading, its size, how many there are, and its name. A known type that is absent counts as
nearer, since the new one may stand in for it.
"""

import math
from difflib import SequenceMatcher

from msgspec.structs import replace

from fml.models.objects.schema import SCENERY_CROWD, ObjectType, Schema
from fml_engine.contract.board import Objects


def new_type(
    schema: Schema, name: str, category: str, objects: Objects, block: int, present: set[str]
) -> ObjectType:
    """Describe a new type, given the fitted schema. `present` names the types on the board."""
    oriented = bool(objects["ox"].any() or objects["oy"].any())
    size = objects["w"][0] / block, objects["h"][0] / block

    def distance(known: ObjectType) -> float:
        sizes = sum(abs(theirs - own) for theirs, own in zip(known.size, size, strict=True))
        crowds = abs(math.log((1 + known.crowd) / (1 + len(objects))))
        names = 1 - SequenceMatcher(None, name.lower(), known.name.lower()).ratio()
        return float(
            2 * (known.oriented != oriented) + sizes + crowds + 2 * names + (known.name in present)
        )

    known = [index for index, info in enumerate(schema.types) if info.category == category]
    if not known:
        return ObjectType(name, category)
    like = min(known, key=lambda index: distance(schema.types[index]))
    info = replace(schema.types[like], name=name, like=like)
    if info.role == "scenery" and len(objects) <= SCENERY_CROWD:
        info.role = "still"
    return info
