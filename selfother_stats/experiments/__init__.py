"""The experiments: what each asks, which checks apply, and how its trials become results."""
