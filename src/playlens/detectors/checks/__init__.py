"""Faults that need no good footage."""
