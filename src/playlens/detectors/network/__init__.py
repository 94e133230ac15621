"""The network that knows what broken looks like, from the faults of other engines."""
