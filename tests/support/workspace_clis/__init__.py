"""Strict stand-ins for `dws`, `lark-cli` and `wecom-cli`.

Each is a real executable that only relays its arguments to an object in the test's process, so it starts in a few
milliseconds and shares the test's clock. To add a command, add a method marked with `@command`.
"""
