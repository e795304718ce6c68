"""What models of arrays and of fluents share: a fixed set of variables, with a tree for each."""
