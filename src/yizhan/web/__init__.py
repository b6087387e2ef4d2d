"""The console, the JSON API, web chat and webhooks. `access`, `channel`, `host` and `listener` import no FastAPI."""
