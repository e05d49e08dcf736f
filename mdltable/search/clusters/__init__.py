"""Searches for a partition of cells."""
