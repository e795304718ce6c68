"""From a table to a tree: what the learners do, apart from any kind of world."""
