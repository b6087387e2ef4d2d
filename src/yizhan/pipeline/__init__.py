"""The path of one message: `arrival`, then `path`, then `delivery`. The folders hold what joins it."""
