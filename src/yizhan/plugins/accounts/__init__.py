"""A person's own name, linked accounts and data."""
