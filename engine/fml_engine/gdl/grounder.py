"""A script: ground the logic program on standard input, and print it as JSON.

It has a process of its own, since clingo can be neither interrupted nor bounded while it grounds.
Its arguments are what to print, and the limits: rules, seconds and bytes.
"""

import contextlib
import gc
import json
import os
import sys
from collections.abc import Sequence

TOO_MANY_RULES, OUT_OF_MEMORY = 3, 4  # exit codes
PROGRAM, SIZES = "program", "sizes"  # all atoms and rules, or the arguments of the atoms `size`


class _Collector:
    def __init__(self, most: int) -> None:
        self.rules: list[list[int]] = []
        self._left = most

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        self.rules.append([*head, *body])
        self._left -= 1
        if self._left < 0:
            os._exit(TOO_MANY_RULES)


def _main(wanted: str, most_rules: int, seconds: int, most_bytes: int) -> None:
    import clingo

    gc.disable()  # it would go through millions of rules again and again

    with contextlib.suppress(ImportError, ValueError, OSError):  # not every system has these
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds + 1, seconds + 1))  # if left an orphan
        resource.setrlimit(resource.RLIMIT_AS, (most_bytes, most_bytes))
    control, collector = clingo.Control(["--warn=none"]), _Collector(most_rules)
    control.register_observer(collector, replace=True)  # type: ignore[arg-type]
    control.add("base", [], sys.stdin.read())
    control.ground([("base", [])])
    if wanted == SIZES:
        sizes = control.symbolic_atoms.by_signature("size", 3)
        json.dump([[n.number for n in it.symbol.arguments] for it in sizes], sys.stdout)
    else:
        atoms = [(it.literal, it.is_fact, str(it.symbol)) for it in control.symbolic_atoms]
        sys.stdout.write(json.dumps([atoms, collector.rules]))


if __name__ == "__main__":
    try:
        _main(sys.argv[1], *map(int, sys.argv[2:]))
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
