"""The data exports of chat apps, one reader for each."""
