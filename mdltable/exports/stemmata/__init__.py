"""Stemmata and collations in the formats of other tools."""
