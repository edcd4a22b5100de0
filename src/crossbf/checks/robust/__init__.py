"""Robust errors: least-squares estimates with a sandwich covariance, in the classical formula."""
