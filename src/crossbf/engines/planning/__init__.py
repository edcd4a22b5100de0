"""The chances of evidence in a study that is still to be run."""
