"""Who people are, and who reads a chat."""
