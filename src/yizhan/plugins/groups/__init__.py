"""Manners: when to speak, chiefly in a group."""
