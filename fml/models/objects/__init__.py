"""Forward models of worlds of objects: the composite model of Dockhorn, Tippelt and Kruse (2018).

A step is split into *targets*, such as the avatar's move or the fate of a coin. Each has a tree
that predicts a label, the effect on one sprite, from features read at that sprite. The targets
come in stages, and each stage sees what the earlier ones predicted:

1. move and push: the avatar, what it pushes, then everything else
2. carry: the avatar moves along with what is under it
3. turn: new headings
4. birth: whether each birth rule fires
5. fate: each sprite stays, vanishes or changes type
6. resources (stored as "stock"), then the score, a sum of rewards for the step's events
7. ending: win, loss or neither

A fit runs in this order. `training_set` does steps 1 to 4, and `training` the rest.

1. `tracks` lists each object's birth, changes and removal.
2. `birth_causes` and `lineage` explain the births, `object_types` describes the types, and
   `carrying` and `labels` name the moves and turns. That gives the `schema` and the true effects.
3. `replay` plays the episodes through the compiled step with teacher forcing, and records the raw
   features and true label of every prediction. `feature_groups` says which raw features a target
   gets. `imputation` supplies the unobserved last moves of removed objects.
4. `rewards` fits the score.
5. `tables` expands raw features into features, with periods from `clocks`, and a learner turns
   each table into a tree. `revision` may reuse an old one, and `endings` learns the outcome.
6. `determinism` removes probabilities that are noise.

To play, `context` lays the schema and the trees out for the kernels in `compiled`, and `state`
starts a state in a `world` buffer. A start in mid-episode has a `belief` about the hidden past,
from `priors`, merged by `equivalence`. `curiosity` makes a state that rewards exploring.
`representation` is the entry for the rest of fml. `validation` checks a stored model,
`relatedness` tells whether a model is of a given game, and `explaining` puts it in words.

To add a feature:

1. Give it the next number of `RawFeature` in `compiled/codes.py`.
2. Give it a branch in `read` of `compiled/raw_features.py`, or in `_read_world` there if it is the
   same for all sprites. A test checks that each has one.
3. Offer it to some targets in `feature_groups.py`. The ending's features are in `endings.py`.
4. If it is a number, list it in `feature_groups.NUMERIC`, or it is taken for a bit mask.
5. Word it in `explaining/conditions.py`: a number in `_NUMBERS`, a mask in `_SETS`.
6. Raise the version in `representation.py` if a stored model would then be read differently.
"""
