"""One module for each function that `playlens` exports and the command line wraps."""
