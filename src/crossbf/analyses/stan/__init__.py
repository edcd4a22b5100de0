"""Stan programs that the user wrote."""
