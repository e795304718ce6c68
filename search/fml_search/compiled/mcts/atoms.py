"""Sets of a state's atoms, as Bloom filters, which seldom take a new atom for a known one.

An atom is one fact: the avatar's type, cell and heading; the count of a type; a type in a cell.
"""

from typing import Annotated

from fml_engine.contract.compiled.facts import Facts
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import i64, kernel

# A set's words hold the avatar's atoms, then the counts of types, then the places of sprites.
COUNTS, PLACES, END = 16, 48, 256
_RING_SIZE = 2**14


class Atoms:
    words: Annotated[list[int], "u4", END]  # 32 bits of the filter each


class AtomSets:
    """A ring buffer of sets: the newest overwrite the oldest."""

    written: i64  # sets so far, so a position tells whether it is overwritten
    scratch: Annotated[Atoms, Atoms]
    ring: Annotated[list[Atoms], Atoms, _RING_SIZE]


@kernel
def new_set(sets: AtomSets) -> int:
    """Return the position of a new, empty set."""
    atoms = set_at(sets, sets.written)
    for i in range(END):
        atoms.words[i] = 0
    sets.written += 1
    return sets.written - 1


@kernel
def is_kept(sets: AtomSets, at: int) -> bool:
    return at >= 0 and sets.written - at <= _RING_SIZE


@kernel
def set_at(sets: AtomSets, at: int) -> Atoms:
    return sets.ring[at % _RING_SIZE]


@kernel
def _add(atoms: Atoms, start: int, end: int, atom: int) -> None:
    """Set the atom's two bits among the words from `start` to `end`."""
    digest = mix(mix(1, atom), 1)
    for bits in (digest & 0xFFFFFF, digest >> 24 & 0xFFFFFF):
        bit = bits * 32 * (end - start) >> 24
        atoms.words[start + (bit >> 5)] |= 1 << (bit & 31)


@kernel
def read_atoms(atoms: Atoms, facts: Facts, avatar_cell: int) -> None:
    """Fill `atoms` from a state. Scenery is left out: it can only vanish, as the counts show."""
    for i in range(END):
        atoms.words[i] = 0
    _add(atoms, 0, COUNTS, mix(mix(facts.avatar.type, avatar_cell), facts.avatar.heading))
    for stype in range(facts.type_count):
        _add(atoms, COUNTS, PLACES, 256 * int(facts.counts[stype]) + stype)
    for i in range(facts.scenery_count, facts.sprite_count):
        sprite = facts.sprites[i]
        if sprite.type != facts.avatar.type:
            _add(atoms, PLACES, END, 256 * int(sprite.cell) + int(sprite.type))


@kernel
def covers(whole: Atoms, part: Atoms, start: int, end: int) -> bool:
    """Is `part` a subset of `whole`, in the words from `start` to `end`?"""
    missing = 0
    for i in range(start, end):
        missing |= int(part.words[i]) & ~int(whole.words[i])
    return missing == 0


@kernel
def unite(whole: Atoms, part: Atoms) -> None:
    for i in range(END):
        whole.words[i] |= part.words[i]
