"""The default detector: many signals, each against its own threshold."""
