"""The routes that mem0's `MemoryClient` calls, under /mem0."""
