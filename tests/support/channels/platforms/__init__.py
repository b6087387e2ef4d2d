"""Strict stand-ins on loopback. Each module lists its `Platform` classes, one for each mode, in `STAND_INS`."""
