"""The options of `MCTS`, and its presets."""

import math
from typing import Annotated, Literal

from msgspec import Meta, Struct

from fml_search.options import Share, Weight


class MCTSOptions(Struct, frozen=True, kw_only=True):
    """The values here are MaastCTS2's in the competition. docs/planners.md explains each."""

    selection: Literal["progressive_history", "uct", "sample"] = "progressive_history"
    c: Weight = 0.6
    w: Weight = 1.0
    playout: Literal["nst", "mast", "random", "guided"] = "nst"
    playout_depth: Annotated[int, Meta(ge=1, le=1000)] = 10
    epsilon: Share = 0.5
    min_ngram_visits: Annotated[int, Meta(ge=1, le=10**6)] = 7
    max_ngram_size: Annotated[int, Meta(ge=1, le=10)] = 3
    tree_reuse: bool = True
    tree_reuse_gamma: Share = 0.6
    breadth_first_init: bool = True
    max_safety_checks: Annotated[int, Meta(ge=1, le=1000)] = 3
    no_tree_reuse_bfti: bool = False
    explore_losses: bool = True
    forgive_losses: bool = True
    novelty_pruning: bool = True
    knowledge_eval: bool = True
    always_kb: bool = True
    detect_determinism: bool = True
    goal_seeking: bool = False
    discount: Share = 0.9
    goal_weight: Weight = 0.1
    loss_cost: Weight = 2.0
    pessimism: Weight = 0.0
    confirm_share: Annotated[float, Meta(ge=0, le=0.5)] = 0.0
    may_wait: bool = False
    graph_search: bool = False
    value_search: bool = False
    value_discount: Annotated[float, Meta(ge=0.5, le=0.9999)] = 0.99


PRESETS = {
    "maastcts2": MCTSOptions(),
    "sample": MCTSOptions(
        selection="sample",
        c=math.sqrt(2),
        playout="random",
        tree_reuse=False,
        breadth_first_init=False,
        explore_losses=False,
        forgive_losses=False,
        novelty_pruning=False,
        knowledge_eval=False,
        detect_determinism=False,
    ),
}
DEFAULT = MCTSOptions(
    selection="uct",
    playout="guided",
    epsilon=0.3,
    tree_reuse=False,
    max_safety_checks=6,
    novelty_pruning=False,
    knowledge_eval=False,
    goal_seeking=True,
    confirm_share=0.08,
    may_wait=True,
    graph_search=True,
    value_search=True,
)
