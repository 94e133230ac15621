"""Findings to faults: what each looks like, which are one fault, and which were known."""
