"""The test of an association in a table of counts."""
