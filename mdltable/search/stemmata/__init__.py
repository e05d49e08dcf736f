"""Searches for a stemma."""
