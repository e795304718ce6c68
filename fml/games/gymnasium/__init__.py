"""Meeting Gymnasium and Minari. Importing a module here loads them."""
