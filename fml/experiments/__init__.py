"""The main job: collect, fit, evaluate and play, resumably, into one folder."""
