"""The concepts that every other part shares. Nothing here imports anything else of ours."""
