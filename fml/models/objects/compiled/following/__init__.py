"""The loop over observed ticks. It calls `step` by its address, so it compiles on its own."""
