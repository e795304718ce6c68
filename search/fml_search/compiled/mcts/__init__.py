"""Open-loop MCTS, with each part of MaastCTS2 (Soemers et al., CIG 2016) in a file of its own."""
