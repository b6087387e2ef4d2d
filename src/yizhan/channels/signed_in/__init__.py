"""DingTalk, Feishu and WeCom as the signed-in person, through their makers' command-line programs."""
