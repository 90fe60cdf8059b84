"""What is made of a finished population: its family, a vote, and importances."""
