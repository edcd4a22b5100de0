"""From a config and a data file to cross-checked result tables."""
