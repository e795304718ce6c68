"""Why an agent lost on a model. `causes.py` is the way in, and `docs/explaining.md` the rules."""
