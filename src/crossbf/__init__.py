"""Bayes factors that are computed by independent routes, which check each other."""

import lazy_loader

__version__ = "0.3.0"
# The public names are in __init__.pyi. Each loads only what it needs, on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
