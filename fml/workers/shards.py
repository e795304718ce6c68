"""`--shard I/N`: one of N equal parts of a job."""

import re
from typing import NamedTuple

from fml_engine.contract.errors import InputError


class Shard(NamedTuple):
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
