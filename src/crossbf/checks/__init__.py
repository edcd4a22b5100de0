"""Whether the model suits the data: robust errors, omitted terms, clusters and slopes."""
