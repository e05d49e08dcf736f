"""Searches for the stemma or the partition with the shortest code."""
