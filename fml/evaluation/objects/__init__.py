"""Score predictions of objects."""
