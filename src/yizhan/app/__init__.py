"""The only wiring: it builds every part, and runs them as a server, a simulation or a single command."""
