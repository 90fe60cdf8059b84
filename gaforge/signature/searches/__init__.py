"""The searches. Each proposes models to the one scorer and returns a ranked population."""
