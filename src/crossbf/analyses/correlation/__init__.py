"""Pearson's correlation: the smallest kind, and the example to follow."""
