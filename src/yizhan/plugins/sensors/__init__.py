"""Routing what sensors report."""
