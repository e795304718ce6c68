"""An agent that learns a model while it plays, and plans in it.

`agent` is the interface. `experience` keeps what was seen, and decides when the model is repaired
or fitted anew. `following` keeps a state of that model beside the episode, and notes `surprises`.
A `strategy` chooses the actions: `objects` by its `aims`, with `coverage` where it does not plan,
and `arrays` with `counts`. `discoveries` words what each repair has changed.
"""
