"""The public model classes, one for each learner."""
