"""The formats of stemmata."""
