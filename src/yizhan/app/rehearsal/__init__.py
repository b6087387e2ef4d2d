"""Replays real history on a scratch copy, under a candidate config or documents, and compares the answers."""
