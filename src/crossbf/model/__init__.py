"""What is assumed: a `Model`, and the `Design` that joins it to a table. Nothing is fitted here.

`from_formula` and `from_factors` build a design, from a formula or from an ANOVA's arguments.
"""
