"""A tree of action sequences as a table, which a compiled search grows and Python cuts back."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fml_search.base import Branch

MAX_NODES = 2**17
KEPT_DEPTH = 100


class TableTree:
    """Node 0 is the root, so 0 in `children` means none. Rows beyond `size` are all zeros.

    `nodes` is [capacity], `children` is [capacity, actions], and `size` is [1], so that a kernel
    can change it.
    """

    def __init__(self, node: np.dtype[Any], actions: int, capacity: int | None = None) -> None:
        self.nodes = np.zeros(capacity or MAX_NODES, node)
        self.children = np.zeros((len(self.nodes), actions), np.int32)  # [node, action]
        self.size = np.ones(1, np.int64)

    @property
    def used(self) -> Any:
        return self.nodes[: self.size[0]]

    def keep(self, action: int | None, legal: list[int]) -> None:
        """Keep the top of the subtree under `action`, leaving half of the table free.

        The new root keeps only its children for the `legal` actions. None keeps nothing.
        """
        root = 0 if action is None else int(self.children[0, action])
        firsts = self.children[root, legal]
        levels = [np.array([root]), firsts[firsts > 0]] if root else [firsts[:0]]
        while len(levels[-1]) and len(levels) <= KEPT_DEPTH:
            below = self.children.take(levels[-1], axis=0).ravel()
            levels.append(below[below > 0])
        kept = np.concatenate(levels)[: len(self.nodes) // 2]
        count, size = len(kept), self.size[0]
        renumbered = np.zeros(size, np.int32)
        renumbered[kept] = np.arange(count)
        self.children[:count] = renumbered.take(self.children.take(kept, axis=0))
        self.nodes[:count] = self.nodes.take(kept)
        self.children[count:size] = 0
        self.nodes[count:size].view(np.uint8)[:] = 0
        self.size[0] = max(1, count)

    def branches(
        self, names: tuple[str, ...], depth: int, value: Callable[[Any], float], parent: int = 0
    ) -> list[Branch]:
        """Return the tree below `parent`. `value` reads a node, which must also have `visits`."""
        return [
            Branch(
                name,
                float(self.nodes[child]["visits"]),
                float(value(self.nodes[child])),
                children=self.branches(names, min(depth, KEPT_DEPTH) - 1, value, child),
            )
            for name, child in zip(names, self.children[parent].tolist(), strict=True)
            if child and depth > 0
        ]
