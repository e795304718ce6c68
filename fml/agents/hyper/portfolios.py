"""Named sets of planner settings, each by its label."""

from itertools import product
from random import Random
from typing import Any

from fml_engine.contract.errors import InputError, suggest
from fml_engine.contract.options import parse_options
from fml_search.registry import SINGLE_PLAYER
from fml_search.searcher import Searcher

VARIED = {
    "mcts": "mcts",
    "far": "mcts,graph_search=false,playout_depth=20,discount=0.97",
    "maastcts2": "maastcts2",
    "rhea": "rhea",
    "bestfirst": "bestfirst",
    "olets": "olets",
}

FOR_OBJECTS = {
    "mcts": "mcts",
    "goal-directed": "mcts,epsilon=0.05,goal_weight=0.3,max_safety_checks=3",
    "reusing": "mcts,c=0.3,pessimism=0.3,tree_reuse=true,may_wait=false",
    "tree-only": "mcts,c=0.1,pessimism=1.5,graph_search=false,may_wait=false",
    "bestfirst": "bestfirst",
    "maastcts2": "maastcts2",
    "long-rhea": "rhea,length=40",
}
FOR_ARRAYS = {
    "mcts": "mcts",
    "short-sighted": "mcts,discount=0.7,goal_weight=0.3,value_discount=0.9",
    "far-sighted": "mcts,discount=0.98,value_discount=0.997",
    "uct-only": "mcts,graph_search=false,value_search=false",
    "short-rhea": "rhea,length=5",
    "middle-rhea": "rhea,length=15",
    "long-rhea": "rhea,length=40",
}

_SWITCHES = "novelty_pruning", "explore_losses", "knowledge_eval", "tree_reuse"
_OFF = [f"{name}=false" for name in _SWITCHES]
_REUSE = "always_kb=false", "no_tree_reuse_bfti=true"
_CHECKS = "max_safety_checks=5", "max_safety_checks=9"
_GAMMAS = "tree_reuse_gamma=0.3", "tree_reuse_gamma=0.8"
_UCT, _MAST, _RANDOM, _SHORT = "selection=uct", "playout=mast", "playout=random", "playout_depth=7"


def _published() -> dict[str, str]:
    """Return the 133 configurations of the thesis, in its order, as changes to MaastCTS2."""
    singles = ["c=0.0", "c=0.9", "w=0.5", _MAST, _RANDOM, "min_ngram_visits=9"]
    singles += [*_OFF, _GAMMAS[0], *_CHECKS, *_REUSE]
    of_uct = ["", _RANDOM, f"{_RANDOM},playout_depth=6", f"{_RANDOM},playout_depth=6,{_OFF[1]}"]
    of_uct += [f"c=0.9,{_RANDOM},{_OFF[1]}", _MAST, f"{_MAST},{_OFF[1]},{_REUSE[0]}"]
    blocks = [
        *(("w=0.1", _MAST), ("w=0.1", _MAST, _SHORT), (_UCT, _MAST, _SHORT), (_UCT, _MAST)),
        *((_UCT,), (_UCT, _SHORT), (_SHORT,)),
        *((_RANDOM,), (_RANDOM, _SHORT), (_UCT, _RANDOM, _SHORT), (_UCT, _RANDOM)),
    ]
    rows: list[tuple[str, ...]] = [(), *zip(singles), *product([_UCT], of_uct)]
    rows += [(*block, it) for block, it in product(blocks, [*_OFF, *_REUSE, *_CHECKS, *_GAMMAS])]
    texts = (",".join(filter(None, ("maastcts2", *row))) for row in rows)
    return {f"published-{number}": text for number, text in enumerate(texts, 1)}


_MCTS_VALUES = {
    "discount": (0.7, 0.8, 0.95, 0.98),
    "playout_depth": (2, 4, 6, 20),
    "c": (0.1, 0.3, 1.4),
    "epsilon": (0.05, 0.15, 0.6),
    "goal_weight": (0.02, 0.3, 1.0),
    "loss_cost": (0.3, 8.0, 30.0),
    "confirm_share": (0.0, 0.2),
    "max_safety_checks": (1, 3),
    "pessimism": (0.3, 1.5),
    "graph_search": (False,),
    "tree_reuse": (True,),
    "may_wait": (False,),
    "value_discount": (0.9, 0.97, 0.997),
}
_CHANGED = 0.35  # the probability of each option


def _sampled(count: int) -> dict[str, str]:
    """Return our strong planners, and `count` settings of MCTS for a random search."""
    rng, texts = Random(0), ["mcts", "bestfirst", "maastcts2", "mcts,value_search=false"]
    texts += [f"rhea,length={it}" for it in (5, 15, 40)]
    for _ in range(count):
        changes = [
            f"{option}={values[int(rng.random() * len(values))]}".lower()
            for option, values in _MCTS_VALUES.items()
            if rng.random() < _CHANGED
        ]
        texts.append(",".join(["mcts", *changes]))
    return {text: text for text in texts}


PORTFOLIOS = {
    "varied": VARIED,
    "sampled": _sampled(41),
    "objects": FOR_OBJECTS,
    "arrays": FOR_ARRAYS,
    "published": _published(),
}


def portfolio(name: str) -> dict[str, str]:
    if name not in PORTFOLIOS:
        raise InputError(f"unknown portfolio {name!r}; {suggest(name, PORTFOLIOS)}")
    return PORTFOLIOS[name]


def planner_text(config: str) -> str:
    """Return the planner with its options, given that or its label in a portfolio."""
    return next((configs[config] for configs in PORTFOLIOS.values() if config in configs), config)


def searcher(
    text: str, calls: int | None = None, ms: float | None = None, seed: int = 0
) -> Searcher[Any]:
    """Make a planner that a file names: only fml's searches, so that no file imports any code."""
    name, options = parse_options(text, "planner")
    if name.lower() not in SINGLE_PLAYER or options.keys() & {"calls", "ms", "heuristic"}:
        raise InputError(f"{text!r} is not one of fml's searches without a budget or a heuristic")
    planner = SINGLE_PLAYER.make(text, calls=calls, ms=ms, seed=seed)
    assert isinstance(planner, Searcher)
    return planner
