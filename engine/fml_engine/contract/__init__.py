"""All that planners and learners may know about a world."""
