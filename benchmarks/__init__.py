"""Measurements of playlens. Run each as `python -m benchmarks.NAME`."""
