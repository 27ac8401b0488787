"""The fault suite. It starts its own servers on loopback, and reaches nothing else."""
