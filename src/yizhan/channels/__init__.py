"""Chat platforms: one folder each, registered in `registry`."""
