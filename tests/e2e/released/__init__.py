"""Scripts that run under a released commit's own code."""
