"""Draw a state's objects as a grid. Only models of grids need it, so it compiles on its own."""
