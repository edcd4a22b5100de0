"""Figures, imported on first use: Matplotlib is slow to load, and seaborn slower."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
