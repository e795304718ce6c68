"""The inputs of Dockhorn, Tippelt and Kruse (2018), to compare ours with."""

from fml.models.objects.compiled.codes import Frame, RawFeature
from fml.models.objects.schema import ObjectType

POSITIONS = [RawFeature.POSITION | argument << 8 for argument in range(4)]
OFFSETS = [RawFeature.OFFSET | axis << 8 for axis in range(2)]


def flatten(types: list[ObjectType]) -> None:
    """Give every object that can change a row in every tick, in the absolute frame."""
    for kind in types:
        kind.frame, kind.active = Frame.ABSOLUTE, kind.role != "scenery"
        kind.butts = False
        if kind.role == "pushable":
            kind.role = "mover"
