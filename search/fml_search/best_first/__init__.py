"""Best-first graph search. Its kernels are in `compiled/best_first/`."""
