"""Seeds that are the same in every process."""

import hashlib

from fml_engine.contract.errors import require_count


def require_seed(seed: object) -> int:
    return require_count("seed", seed, -(2**63), 2**63 - 1)


def derive_seed(seed: int, *purpose: str | int) -> int:
    """Return a 31-bit seed for one purpose, unrelated to those of other seeds and purposes."""
    text = "/".join(map(str, (require_seed(seed), *purpose)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=4).digest()) >> 1
