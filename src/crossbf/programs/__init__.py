"""A user's own model, in Stan or PyMC. `check` is the one way to the check of Stan's priors."""
