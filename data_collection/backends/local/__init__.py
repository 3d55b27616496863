"""Run a model's own weights, in this process."""
