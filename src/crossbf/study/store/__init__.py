"""The results folder: what is current in it, and whose each file is."""
