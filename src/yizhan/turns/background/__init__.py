"""Work that goes on with no new message from a person."""
