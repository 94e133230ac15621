"""What the default detector measures, a file for each family of signals."""
