"""The test of a proportion against a given chance."""
