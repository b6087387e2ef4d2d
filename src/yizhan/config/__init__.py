"""The home folder and its config.yaml: one module for each section."""
