"""Forward models of worlds of objects: the composite model of Dockhorn, Tippelt and Kruse (2018).

A step is split into *targets*, such as the avatar's move or the fate of a coin. Each has a tree
that predicts a label, the effect on one sprite, from features read at that sprite. The targets
come in stages, and each stage sees what the earlier ones predicted:

1. move: what each sprite attempts, the avatar first; edge: whether it wraps round
2. carry: whether what has moved onto it pushes or carries it along
3. collision: whether its contacts stop it, or put it elsewhere
4. turn: its new heading, or the force on it; impact: whether a contact then halts or bounces it
5. birth: whether each birth rule fires; a newborn gets a heading, moves and collides
6. fate: it stays, vanishes or changes type; first what never moves, then the movers
7. resources, and then the avatar's fate
8. score: the points that each sprite gives
9. ending: win, loss or neither

A fit runs in this order. `training_set` leads steps 1 to 4, and `training` the rest.

1. `transitions` lays the dataset out, and `survey` counts its moves and what is near each birth.
2. `lineage` explains the births. `object_types`, `inertia` and `type_sets` complete the `schema`.
   `targets` splits the step, and `effect_sets` lists the effects that each target may have.
3. `replay` plays the episodes through the compiled step, conditioned on what was observed. For each
   prediction it records the raw features that `grammar` offers, and each label's likelihood.
4. `tables` adds the tests, with periods from `clocks`, and `induction.partial_labels` gives each
   row one label. Trees grown on those guide the next replay, of three. After the last, `rewards`
   shares out the score.
5. The learner turns each table into a tree, unless `revision` can reuse an old one.
6. `determinism` removes probabilities that are noise.

With `sensors="history"`, steps 1 to 4 are repeated with the earlier actions that `memory_choice`
finds helpful. `memory` keeps them.

`repair` keeps a fit's tables, adds the rows of later ticks, and learns only the wrong trees again.

To play, `context` lays the schema and the trees out for the kernels in `compiled`, and `state`
starts a state in a `world` buffer. `resemblance` gives an unseen type the rules of a known one.
`equivalence` says which histories the trees can tell apart, for the hash and for the `belief` about
the past that a start in mid-episode gets from `priors`. `curiosity` makes a state that rewards
exploring. `representation` is the entry for the rest of fml. `validation` checks a stored model,
`relatedness` tells whether a model is of a given game, and `explaining` puts it in words.

To add a feature, give it an attribute or a selector in `compiled/codes.py`. The order of both enums
matters, since code tests for ranges of them: masks come before `Attribute.AGE`, for example.

1. Compute an attribute in `compiled/features.py`, and a selector in `compiled/selectors.py`.
2. In `grammar.py`, pair attributes and selectors in `_SELECTORS`. An attribute needs its bits in
   `_ATTRIBUTE_BITS`, and a stage in `_FIRST_KNOWN` if it is not known when a tick begins.
3. Word it in `explaining/conditions.py`: an attribute in `_MASKS` or `_NUMBERS`, and a selector in
   `_SUBJECTS` or `_PLACES`.
4. If it remembers the past, keep that in `compiled/layout.py`, copy it in `_keep_unseen` of
   `compiled/following/replay.py`, and hash it in `compiled/describe.py`.
5. Raise the version in `representation.py` if a stored model would then be read differently.
"""
