"""What the models of all kinds of observation share."""
