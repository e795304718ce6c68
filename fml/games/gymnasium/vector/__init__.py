"""Many environments as one `VectorEnv`, whose states are stepped and shown in compiled code."""
