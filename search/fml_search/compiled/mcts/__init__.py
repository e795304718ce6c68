"""Open-loop MCTS, with the enhancements of MaastCTS2 (Soemers et al., CIG 2016).

Start at `move.py`. A simulation runs `selection`, `playouts` and `backup`, and steps its state
through `simulation`. All that lasts for an episode is in `memory`.

    MaastCTS2's parts   history, tree_reuse, safety_pruning, loss_avoidance, novelty (atoms),
                        knowledge_eval (knowledge_base), determinism (state_cache)
    fml's default adds  goal_seeking (contact_stats, distance_field), and confirms its final_move
"""
