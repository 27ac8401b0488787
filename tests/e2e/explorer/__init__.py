"""The explorer, in Chromium. A test's key is for ids of its own, so it sees only its data."""
