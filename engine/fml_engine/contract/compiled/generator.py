"""The random generator that lives inside every state: the 48-bit one of `java.util.Random`."""

from fml_engine.contract.compiled.jit import i64, kernel

_MULTIPLIER = 0x5DEECE66D
_MASK = (1 << 48) - 1


class Generator:
    state: i64


@kernel
def reseed(generator: Generator, seed: int) -> None:
    generator.state = (seed ^ _MULTIPLIER) & _MASK


@kernel
def next_bits(generator: Generator, count: int) -> int:
    # Compiled, the product wraps at 64 bits; uncompiled, `int` keeps it exact. The low 48 agree.
    state = (int(generator.state) * _MULTIPLIER + 11) & _MASK
    generator.state = state
    return state >> (48 - count)


@kernel
def next_int(generator: Generator, bound: int) -> int:
    """Return a uniform integer from 0 to `bound - 1`. Draws even when `bound` is 1."""
    n = int(bound)
    if n & (n - 1) == 0:
        return (n * next_bits(generator, 31)) >> 31
    while True:
        bits = next_bits(generator, 31)
        if bits - bits % n + n - 1 < 1 << 31:
            return bits % n


@kernel
def next_float(generator: Generator) -> float:
    """Return a uniform real in [0, 1) with 24 random bits, from one draw."""
    return next_bits(generator, 24) / (1 << 24)


@kernel
def next_double(generator: Generator) -> float:
    """Return a uniform real in [0, 1) with 53 random bits, from two draws."""
    high = next_bits(generator, 26)
    return ((high << 27) + next_bits(generator, 27)) / (1 << 53)
