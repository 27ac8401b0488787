"""The service on a store of a million memories."""
