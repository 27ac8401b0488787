"""The schema's input and output types, each mapped to a record of the service."""
