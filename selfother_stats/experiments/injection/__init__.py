"""The concept-injection experiments: does a model report an injected state, and of itself more than of another?"""
