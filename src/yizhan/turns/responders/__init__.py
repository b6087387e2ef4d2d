"""Replies that need neither a model nor the documents."""
