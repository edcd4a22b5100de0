"""One or two samples, and their standardised effect."""
