"""Stan programs: their source, compiling, fitting and densities."""
