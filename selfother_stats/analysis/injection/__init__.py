"""The analysis of the concept-injection experiments."""
