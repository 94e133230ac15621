"""Frames in; findings, and what could not be checked, out."""
