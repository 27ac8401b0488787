"""What the server and the light client both need. It imports only the standard library."""
