"""The same replay from two builds: aligned in time, then compared in place."""
