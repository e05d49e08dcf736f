"""Aligning the words of transcriptions, to make a collation."""
