"""Where a long table comes from: reading, selecting and simulating."""
