"""Marginal likelihoods of PyMC and bambi models. Importing a module here imports PyMC."""
