"""Files, a shell and pictures in a person's sandboxed folder."""
