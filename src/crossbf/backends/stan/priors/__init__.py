"""What a program's priors lack for a marginal likelihood, found before it is compiled."""
