"""The owners' daily digest, and the periodic usage report."""
