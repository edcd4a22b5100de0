"""The meta-analysis of several studies of one effect."""
