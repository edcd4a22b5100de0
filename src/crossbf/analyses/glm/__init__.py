"""Mixed and generalised linear models, from a formula."""
