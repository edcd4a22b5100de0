"""ANOVAs."""
