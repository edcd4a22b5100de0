"""Designs, priors, integrals and estimators: no files and no processes."""
