"""Signals to thresholds, and signals and thresholds to events."""
