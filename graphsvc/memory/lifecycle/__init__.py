"""What happens to stored memories: forgetting, Safe Wipe, expiry and archiving."""
