"""Lossy hash tables of small numbers. They never fill up: a new key displaces an old one.

A table's length is a power of two. Salting the keys anew empties it at no cost.
"""

from typing import Any

from fml_engine.contract.compiled.jit import kernel

_VALUE_BITS = 36


@kernel
def lookup(table: Any, key: int) -> int:
    """Return the key's value, or 0 for an unknown key."""
    item = int(table[key & (len(table) - 1)])
    return item & ((1 << _VALUE_BITS) - 1) if item >> _VALUE_BITS == key >> _VALUE_BITS else 0


@kernel
def assign(table: Any, key: int, value: int) -> None:
    table[key & (len(table) - 1)] = key >> _VALUE_BITS << _VALUE_BITS | value


@kernel
def increment(table: Any, key: int) -> int:
    """Count a key, and return how often it was counted before."""
    count = lookup(table, key)
    assign(table, key, count + 1)
    return count
