"""Finds a type of channel by name, importing only those that are used."""

from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import cast

from yizhan.channels.context import AnyChannelType
from yizhan.core.errors import Problem

ENTRY_POINT_GROUP = "yizhan.channels"

BUILT_IN = {
    "telegram": "yizhan.channels.telegram",
    "slack": "yizhan.channels.slack",
    "discord": "yizhan.channels.discord",
    "dingtalk": "yizhan.channels.dingtalk",
    "feishu": "yizhan.channels.feishu",
    "wecom-robot": "yizhan.channels.wecom.robot",
    "wecom-app": "yizhan.channels.wecom.app",
    "onebot": "yizhan.channels.onebot",
    "qq-bot": "yizhan.channels.qqbot",
    "ilink": "yizhan.channels.ilink",
    "gewechat": "yizhan.channels.gewechat",
    "miniprogram": "yizhan.channels.miniprogram",
    "email": "yizhan.channels.email",
    "matrix": "yizhan.channels.matrix",
    "dingtalk-user": "yizhan.channels.signed_in.dingtalk",
    "feishu-user": "yizhan.channels.signed_in.feishu",
    "wecom-user": "yizhan.channels.signed_in.wecom",
    "sensor": "yizhan.channels.sensor",
}


def channel_type(name: str) -> AnyChannelType:
    if name in BUILT_IN:
        return cast(AnyChannelType, import_module(BUILT_IN[name]).CHANNEL)
    # A built-in plugin's `channel.py` is the type of the plugin's name.
    of_plugins = sorted(file.parent.name for file in Path(__file__).parents[1].glob("plugins/*/channel.py"))
    if name in of_plugins:
        return cast(AnyChannelType, import_module(f"yizhan.plugins.{name}.channel").CHANNEL)
    added = entry_points(group=ENTRY_POINT_GROUP)
    if name not in added.names:
        known = ", ".join([*BUILT_IN, *of_plugins, *sorted(added.names)])
        raise Problem("There is no channel type {name!r}.", next_step="Use one of: {known}.", name=name, known=known)
    return cast(AnyChannelType, added[name].load())
