"""Linear regression, with every subset of the predictors."""
