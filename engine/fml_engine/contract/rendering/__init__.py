"""Drawing boards. Nothing here knows the rules, so true and learned states look alike."""
