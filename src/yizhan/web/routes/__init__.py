"""The kernel's pages. Each module exports `router` and `PAGE`, and has its page in console/pages/ by the same name."""
