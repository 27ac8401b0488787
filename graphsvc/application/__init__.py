"""The service as a whole: its use cases, their wiring, its background work and its warm-up."""
