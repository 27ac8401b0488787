"""Thin layers over the client, one for each agent framework. Each is an extra."""
