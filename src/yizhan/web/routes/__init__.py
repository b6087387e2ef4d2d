"""The kernel's pages. Each module exports `router` and `PAGE`, and has its script in static/pages/ by the same name."""
