"""What a plugin declares, what it is given and what it gives back. Plugins import these from `yizhan.plugin`."""
