"""The mathematics. `choice.fit` gives a design to the first engine that accepts it.

Each engine gives a `Fit`. Tables, correlations, studies and t statistics have no design, and their
analyses call their modules directly.
"""
