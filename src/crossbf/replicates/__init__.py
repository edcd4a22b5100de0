"""Replicates of a planned study: its data are simulated, and analysed as the real ones will be."""
