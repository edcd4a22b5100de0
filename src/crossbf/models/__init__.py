"""The mathematics. No files, and no processes."""
