"""Answering with a model: the prompt, the loop over tools, citations and compaction."""
