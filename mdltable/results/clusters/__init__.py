"""A clustering, and what it can do."""
