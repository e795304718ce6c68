"""The options of `MCTS` as kernels read them. A choice is its index in the Python option."""

from fml_engine.contract.compiled.jit import f64, flag, i64

PROGRESSIVE_HISTORY, UCT, SAMPLE = range(3)
NST, MAST, RANDOM = range(3)


class Settings:
    selection: i64
    c: f64
    w: f64
    playout: i64
    playout_depth: i64
    epsilon: f64
    min_ngram_visits: f64
    max_ngram_size: i64
    tree_reuse: flag
    tree_reuse_gamma: f64
    breadth_first_init: flag
    max_safety_checks: i64
    no_tree_reuse_bfti: flag
    explore_losses: flag
    forgive_losses: flag
    novelty_pruning: flag
    knowledge_eval: flag
    always_kb: flag
    detect_determinism: flag
