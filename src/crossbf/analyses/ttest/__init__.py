"""t-tests."""
