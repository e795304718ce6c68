"""Experiments: `run`, `compare`, `fml play`, self-play and tuning.

Each lists its episodes as `jobs.Job`s and hands them to `scheduler.play_jobs`, on threads or in
worker processes. `fml.results.tally` summarises them.
"""
