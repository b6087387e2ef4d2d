"""Durable work: rows with a due time, and the dispatcher that runs them."""
