"""Cells and their clusters in the formats of other tools."""
