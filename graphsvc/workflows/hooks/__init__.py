"""Hooks, and the transactional outbox that holds their deliveries."""
