"""Daily caps on model calls."""
