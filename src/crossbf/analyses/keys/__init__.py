"""The groups of keys that several kinds of analysis have."""
