"""The correlations of many columns: plain, partial, or of ranks."""
