"""Frozen results made of plain tables."""
