"""Pictures of stemmata."""
