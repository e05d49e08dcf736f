"""Collations and tables of edges, as arrays."""
