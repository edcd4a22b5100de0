"""What a Stan program's priors lack for a marginal likelihood, found before it is compiled.

Sampling ignores constants, but a marginal likelihood needs priors that integrate to one.
`../check.py` is the way in, and these are its steps:

1. `syntax` parses the program, and `trace` runs it on its data with the parameters unknown. A
`tape` records how each scalar is computed, and `increments` takes apart what is added to Stan's
target.
2. `target` sorts those into the likelihood, the stated priors, and terms written by hand.
3. `stated` and `unstated` find each prior's gap: the amount that its log density lacks. `gaps`
computes that at the few points in `probes`, which shows whether it is a constant.
4. `ledger` matches the gaps with the author's own corrections, and `review` says which of the rest
crossbf can fill.
"""
