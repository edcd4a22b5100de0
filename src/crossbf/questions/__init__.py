"""What can be asked of a fit after its tests: follow-ups, curves and earlier looks."""
