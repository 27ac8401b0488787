"""From a phrase to fire times. Nothing here knows the database or the API."""
