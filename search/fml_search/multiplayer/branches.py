"""The tree of a search for several players, as people read it."""

from fml_engine.contract.compiled.multiplayer import WAITING
from fml_engine.contract.multiplayer.position import Position
from fml_search.base import Branch
from fml_search.multiplayer.tree import JointTree


def changes_between(before: Position, after: Position) -> tuple[str, ...]:
    old, new = (dict.fromkeys(it.facts(0)) for it in (before, after))
    return (*(f"+{it}" for it in new if it not in old), *(f"-{it}" for it in old if it not in new))


def branches_of(tree: JointTree, node: int, at: Position, player: int, depth: int) -> list[Branch]:
    """Return the tree below `node`. A branch is a joint move, valued by the goal of `player`."""
    from fml_search.compiled.multiplayer.tree import uct_value  # compiles on import

    players, branches, memory = range(len(at.roles)), [], tree.memory
    move_stats, visits = [tree.move_stats(it, node) for it in players], int(tree.nodes[node].visits)
    for child in tree.children(node) if depth else ():
        record, after = tree.nodes[child], at.copy()
        after.play(joint := record.joint[: len(players)].tolist())
        means = (record.totals[: len(players)] / record.visits).tolist()
        notes = [f"goals {', '.join(f'{it:.1f}' for it in means)}"]
        for role, stats, move in zip(at.roles, move_stats, joint, strict=True):
            if len(stats) > 1 and move != WAITING:
                tried, mean = stats[move]
                value = uct_value(mean, tried, visits, memory.exploration, memory.log_factor)
                notes.append(f"UCT of {role} {value:.1f}")
        if after.header.done:
            notes.append("the end")
        elif record.visits > 1 and any(tree.move_stats(it, child) for it in players):
            best = [tree.best_move(it, child) for it in players]
            notes.append(f"best move {', '.join(after.joint_names(best))}")
        below = branches_of(tree, child, after, player, depth - 1) if depth > 1 else []
        name, changes = ", ".join(at.joint_names(joint)), changes_between(at, after)
        branch = Branch(name, int(record.visits), means[player], tuple(notes), below, changes)
        branches.append(branch)
    return branches
