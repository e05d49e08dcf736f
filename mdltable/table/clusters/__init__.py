"""Tables of cells, as arrays."""
