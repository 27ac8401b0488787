"""The connection to Neo4j, the graph's models and formats, and the managed server."""
