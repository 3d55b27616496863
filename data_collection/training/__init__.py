"""Train adapters, steering vectors and hosts on a local model."""
