"""A run: its config, its jobs, their verdicts, and the page."""
