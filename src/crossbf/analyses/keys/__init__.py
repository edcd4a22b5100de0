"""What the settings of every kind are built on, and the keys that several kinds have."""
