"""Yizhan, a self-hosted assistant for the chat apps people already use."""
