"""Chat models behind OpenAI-compatible APIs. `pool.ModelPool` is the way in."""
