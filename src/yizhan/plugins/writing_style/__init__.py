"""Writing in the owner's style."""
