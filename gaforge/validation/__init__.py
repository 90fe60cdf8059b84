"""Performance on unseen samples. Knows a task only by its protocol."""
