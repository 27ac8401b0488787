"""An OpenAI-compatible endpoint that adds memory to each request, and records the exchange."""
