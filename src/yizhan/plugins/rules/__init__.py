"""Keyword rules, block and allow lists, and rate limits."""
