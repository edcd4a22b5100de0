"""Figures, imported on first use: seaborn takes 1.6 s to load."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
