"""Seeds that are the same in every process."""

import hashlib

from fml_engine.contract.errors import require_count


def derive_seed(seed: int, *purpose: str | int) -> int:
    """Return a 31-bit seed for one purpose, unrelated to those of other seeds and purposes."""
    seed = require_count("seed", seed, -(2**63), 2**64)
    text = "/".join(map(str, (seed, *purpose)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=4).digest()) >> 1
