"""Workflows: graphs whose nodes run as jobs. `runs` starts and steers them, and `views` shows them."""
