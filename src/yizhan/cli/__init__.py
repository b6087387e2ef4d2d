"""The `yizhan` command. Each module here has a Typer `app`, and is listed in `main`."""
