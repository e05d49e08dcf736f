"""The search for the stemma that best represents the near-shortest in the copying code."""
