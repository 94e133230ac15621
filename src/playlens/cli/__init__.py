"""Arguments, progress and exit status."""
