"""Whether to speak. Every decision is pure: facts in, a verdict with its reason out. None means go on."""
