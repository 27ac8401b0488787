"""The context block: from ranked memories to text within a budget, and the prompt around it."""
