"""The GraphQL schema, and the validation and execution of operations."""
