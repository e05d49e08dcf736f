"""The row-and-mask model: frames are checked here once and become arrays."""
