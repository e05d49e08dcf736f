"""A stemma, and what it can tell."""
