"""The ways of reaching a model."""
