"""A TEI critical apparatus, as chapter 12 of the P5 Guidelines and editors' tools write it."""
