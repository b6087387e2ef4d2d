"""WeCom's two kinds of bot: the smart robot (`robot`) and the self-built app (`app`)."""
