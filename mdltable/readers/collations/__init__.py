"""The formats of collations."""
