"""One reader for the command line and the workflow: files as people save them."""
