"""Object sensors: episodes become tables, and learned answers become a playable state."""
