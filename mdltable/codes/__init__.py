"""Code lengths: what a row costs in bits, alone or given a model."""
