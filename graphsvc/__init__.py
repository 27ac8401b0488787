"""Memory and triggers for AI agents, on Neo4j, behind a GraphQL API."""
