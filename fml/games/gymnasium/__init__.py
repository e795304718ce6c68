"""Games and models as Gymnasium environments."""
