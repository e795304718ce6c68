"""Jobs that play many episodes: `run`, `compare`, tuning and self-play."""
