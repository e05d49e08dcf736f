"""What the witnesses of a collation cost in bits."""
