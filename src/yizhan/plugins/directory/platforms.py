"""Reads the departments of Feishu, DingTalk and WeCom, and Slack's user groups, with a channel's own credentials."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from functools import partial
from typing import Any

from yizhan.channels.context import Network
from yizhan.channels.dingtalk.api import Api as DingTalkApi
from yizhan.channels.dingtalk.settings import DingTalkSettings
from yizhan.channels.feishu.api import Api as FeishuApi
from yizhan.channels.feishu.settings import FeishuSettings
from yizhan.channels.slack.api import WebApi
from yizhan.channels.slack.settings import SlackSettings
from yizhan.channels.wecom.app_api import AppApi, AppSettings
from yizhan.channels.wire import paced
from yizhan.core.json import Json
from yizhan.plugins.directory.listing import Group, Listing, Member

WECOM_PRESENT = (1, 4)
"""Active, and not yet activated. The other statuses are disabled and left."""


async def read_feishu(channel: FeishuSettings, network: Network) -> Listing:
    api = FeishuApi(channel, network)

    async def items(path: str, **query: str) -> AsyncIterator[Json]:
        page: Json = {"has_more": True}
        while page.get("has_more"):
            params = {**query, "page_size": "50"} | ({"page_token": page["page_token"]} if "page_token" in page else {})
            page = (await paced(partial(api.call, "GET", f"/contact/v3{path}", params=params)))["data"]
            for item in page.get("items") or ():
                yield item

    found = [each async for each in items("/departments/0/children", fetch_child="true")]
    listing = _departments(
        [("0", "", ""), *((d["open_department_id"], d["name"], d["parent_department_id"]) for d in found)]
    )
    for department in listing.groups.values():
        async for user in items("/users/find_by_department", department_id=department.key):
            if not any((user.get("status") or {}).get(each) for each in ("is_resigned", "is_frozen", "is_exited")):
                _add(listing, channel.id, user["open_id"], user.get("enterprise_email"), department)
    return listing


async def read_dingtalk(channel: DingTalkSettings, network: Network) -> Listing:
    api = DingTalkApi(channel, network)

    async def result(path: str, **body: int) -> Any:
        return (await paced(partial(api.call_old_host, f"/topapi/v2{path}", body)))["result"]

    # The list grows as it is walked, since a call gives only one level.
    found = [("1", "", "")]
    for key, *_ in found:
        found += (
            (str(each["dept_id"]), each["name"], key) for each in await result("/department/listsub", dept_id=int(key))
        )
    listing = _departments(found)
    for department in listing.groups.values():
        page: Json = {"has_more": True, "next_cursor": 0}
        while page["has_more"]:
            page = await result("/user/list", dept_id=int(department.key), cursor=page["next_cursor"], size=100)
            for user in page["list"]:
                _add(listing, channel.id, user["userid"], user.get("org_email"), department)
    return listing


async def read_wecom(channel: AppSettings, network: Network) -> Listing:
    api = AppApi(channel, network)
    found = (await paced(partial(api.call, "GET", "department/list")))["department"]
    listing = _departments((str(each["id"]), each.get("name", ""), str(each["parentid"])) for each in found)
    for department in listing.groups.values():
        users = await paced(partial(api.call, "GET", "user/list", params={"department_id": department.key}))
        for user in users["userlist"]:
            if user["status"] in WECOM_PRESENT:
                _add(listing, channel.id, user["userid"], user.get("biz_mail"), department)
    return listing


async def read_slack(channel: SlackSettings, network: Network) -> Listing:
    api, listing, cursor = WebApi(channel, network), Listing(), None
    while cursor != "":
        page = await paced(partial(api.call, "users.list", limit=200, cursor=cursor))
        cursor = (page.get("response_metadata") or {}).get("next_cursor") or ""
        for user in page["members"]:
            if not (user.get("deleted") or user.get("is_bot")):
                _add(listing, channel.id, user["id"], user.get("is_email_confirmed") and user["profile"].get("email"))
    for group in (await paced(partial(api.call, "usergroups.list", include_users=True)))["usergroups"]:
        names = [group["handle"], f"@{group['handle']}", group["name"]]
        listing.groups[group["id"]] = Group(group["id"], names, set(group.get("users") or ()))
    return listing


READERS: dict[str, Callable[[Any, Network], Awaitable[Listing]]] = {
    "feishu": read_feishu,
    "dingtalk": read_dingtalk,
    "wecom": read_wecom,
    "slack": read_slack,
}


def _departments(found: Iterable[tuple[str, str, str]]) -> Listing:
    """From each one's id, name and parent's id."""
    rows = list(found)
    groups = {key: Group(key, [name]) for key, name, _ in rows}
    for key, _, parent in rows:
        if parent in groups:
            groups[parent].subgroups.add(key)
    return Listing(groups=groups)


def _add(listing: Listing, channel: str, user: str, email: str | None, department: Group | None = None) -> None:
    listing.members[user] = Member(user, [f"{channel}:{user}"], [email] if email else [])
    if department:
        department.members.add(user)
