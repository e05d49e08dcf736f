"""The search for the stemma with the shortest copying code."""
