"""Chat models. `pool.ModelPool` is the way in, and `api.ModelApi` is what each provider's API implements."""
