"""The write path: from a caller's text to rows in one transaction."""
