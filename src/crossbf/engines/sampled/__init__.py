"""The engine for any mixed or generalised linear model. docs/methods.md has the method."""
