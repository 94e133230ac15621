"""Detectors that learn from good footage alone. Arrays in; no footage files."""
