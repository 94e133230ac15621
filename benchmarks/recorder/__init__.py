"""Records labelled game footage for the benchmarks."""
