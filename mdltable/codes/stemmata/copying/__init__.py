"""The copying code: what a collation costs when each text is sent as a copy of its exemplar."""
