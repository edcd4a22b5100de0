"""The algebra of a linear mixed model whose variances are given, at many points at once.

Given the variances, the coefficients are normal, and integrate in closed form. That takes two
steps. `groupings` integrates the groups' coefficients, which leaves the cross-products of the
fixed columns and the response. `fixed` adds the fixed coefficients' prior to those, and solves
them. All variances are in units of the residual variance.
"""
