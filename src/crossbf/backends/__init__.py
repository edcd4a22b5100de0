"""The outside programs: Stan and R."""
