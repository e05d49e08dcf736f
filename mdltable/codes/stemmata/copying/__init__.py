"""The copying code: each text is sent as a copy of its exemplar. See docs/codes.md."""
