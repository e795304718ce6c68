"""Vector and grid sensors: models of worlds that show values or a grid in place of objects."""
