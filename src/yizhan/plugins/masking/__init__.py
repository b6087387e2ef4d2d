"""Hiding phone, ID and card numbers in what comes in."""
