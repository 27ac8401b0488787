"""The actions that steps and hooks execute."""
