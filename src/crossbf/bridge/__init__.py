"""Bridge sampling, and when its draws can be trusted."""
