"""The path of one message: `arrival`, then `path`, then `delivery`."""
