"""`MCTSOptions` as kernels read them. A `Literal` option is stored as the index of its value."""

from fml_engine.contract.compiled.header import MAX_ACTIONS, Header
from fml_engine.contract.compiled.jit import f64, flag, i64, kernel
from fml_search.compiled.search import NIL

PROGRESSIVE_HISTORY, UCT, SAMPLE = range(3)
NST, MAST, RANDOM, GUIDED = range(4)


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
    goal_seeking: flag
    discount: f64
    goal_weight: f64
    loss_cost: f64
    pessimism: f64
    confirm_share: f64
    may_wait: flag
    graph_search: flag


@kernel
def choice_count(settings: Settings, header: Header) -> int:
    """Count the legal actions, plus NIL if waiting is allowed or there is no other."""
    return max(1, min(MAX_ACTIONS, header.action_count + settings.may_wait))


@kernel
def choice_at(header: Header, index: int) -> int:
    return int(header.actions[index]) if index < header.action_count else NIL
