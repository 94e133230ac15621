"""Pretrained models. Each imports its library and loads its weights on first use."""
