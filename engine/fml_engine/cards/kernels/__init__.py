"""The compiled rules of the duel."""
