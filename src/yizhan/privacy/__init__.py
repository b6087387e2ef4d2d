"""Exporting and erasing everything that is held on a person."""
