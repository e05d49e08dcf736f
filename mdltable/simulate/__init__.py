"""Seeded data whose structure is known."""
