"""Read models that somebody else's server runs. Nothing here needs torch."""
