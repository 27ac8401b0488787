"""A Neo4j Community server that the service fetches and runs itself."""
