"""Authentication by API key, and the authorization of each GraphQL field."""
