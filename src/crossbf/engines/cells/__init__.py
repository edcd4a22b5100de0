"""The Gaussian linear model with a g-prior for each term, as ANOVA and ANCOVA use it.

A term's coefficients are normal with variance g times sigma squared, and each g has a prior. Given
the g's, everything else integrates in closed form.

Start at `fit`, and at `evidence`, which chooses how the g's are integrated: by `balanced`,
`one_by_one` or `shared`. The last two evaluate the likelihood in `mixed_model`.
"""
