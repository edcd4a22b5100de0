"""The linear model with a g-prior for each term."""
