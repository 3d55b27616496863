"""Is a fine-tuned language model's self-report self-specific, or did its concept move for everyone?

The names in `__all__` are the public interface. They load on first use, so that importing the package is instant.
The examples in their docstrings follow `import selfother_stats as so`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
