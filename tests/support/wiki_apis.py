"""One wiki behind the APIs of Confluence, Notion, Yuque, Feishu and DingTalk, as their documentation gives them.

Lists hold two items a page. A call that the documentation does not describe is noted in `misuses`.
"""

from base64 import b64encode
from dataclasses import dataclass

from aiohttp import web
from yarl import URL

SECRET, APP_TOKEN = "wiki-secret-77", "app-token"


@dataclass
class WikiPage:
    title: str
    text: str
    parent: str | None = None
    readers: tuple[str, ...] | None = None
    """Its own restriction. A name that begins with @ is a person's."""
    version: int = 1
    hides_readers: bool = False


class WikiApis:
    def __init__(self):
        self.pages = {
            "1": WikiPage("Wifi", "The guest network is called Lantern."),
            "2": WikiPage("Parking", "Cars park on level three."),
            "3": WikiPage("People", "Ask the people team about contracts."),
            "4": WikiPage("Bonus", "The annual bonus is paid in February.", parent="3"),
        }
        self.attachments = {}
        """Confluence's, by id: the page, the name and the text."""
        self.bodies = {}
        """By page, a body in the service's own format."""
        self.read, self.misuses, self.refusals = [], [], []
        """`refusals` has an HTTP status for each of the next requests, or None to let one through."""
        self.app = web.Application()
        self.app.router.add_route("*", "/{path:.*}", self._answer)

    def config(self, kind):
        """The source's keys, and the rest of the config."""
        sources = {
            "confluence": {"url": f"{self.url}/wiki/spaces/HR/overview", "user": "bot@example.com", "secret": SECRET},
            "notion": {"url": self.url, "secret": SECRET},
            "yuque": {"url": f"{self.url}/team/handbook", "secret": SECRET},
            "feishu": {"channel": "work", "wiki": 7034502641455497244},
            "dingtalk": {"channel": "work", "wiki": "W1", "user": "manager"},
        }
        channels = {
            "feishu": {"app_id": "cli_1", "app_secret": SECRET},
            "dingtalk": {"client_id": "ding1", "client_secret": SECRET, "upload_url": self.url},
        }
        channel = [{"id": "work", "type": kind, "base_url": self.url, **channels[kind]}] if kind in channels else []
        return {"type": kind, **sources[kind], "config": {"channels": channel}}

    async def _answer(self, request):
        given = dict(request.query) | (await request.json() if request.can_read_body else {})
        service, *path = request.path.strip("/").split("/")
        if (found := self._sign_in(request.path, given)) is not None:
            return web.json_response(found)
        if self.refusals and (status := self.refusals.pop(0)):
            waits = {"Retry-After": "1", "x-ogw-ratelimit-reset": "1"} if status == 429 else {}
            return web.json_response({"status": status}, status=status, headers=waits)
        header, expected, answer = {
            "wiki": (
                "Authorization",
                f"Basic {b64encode(f'bot@example.com:{SECRET}'.encode()).decode()}",
                self._confluence,
            ),
            "v1": ("Authorization", f"Bearer {SECRET}", self._notion),
            "api": ("X-Auth-Token", SECRET, self._yuque),
            "open-apis": ("Authorization", f"Bearer {APP_TOKEN}", self._feishu),
        }.get(service, ("x-acs-dingtalk-access-token", APP_TOKEN, self._dingtalk))
        if request.headers.get(header) != expected or (service == "v1" and "Notion-Version" not in request.headers):
            return web.json_response({"message": "Unauthorized"}, status=401)
        if (found := answer(request.method, [service, *path], given)) is None:
            self.misuses.append(f"{request.method} {request.path} {given}")
            raise web.HTTPBadRequest
        return found if isinstance(found, web.Response) else web.json_response(found)

    def _sign_in(self, path, given):
        match path, given:
            case "/open-apis/auth/v3/tenant_access_token/internal", {"app_secret": secret} if secret == SECRET:
                return {"code": 0, "tenant_access_token": APP_TOKEN, "expire": 7200}
            case "/v1.0/oauth2/accessToken", {"appSecret": secret} if secret == SECRET:
                return {"accessToken": APP_TOKEN, "expireIn": 7200}
            case "/topapi/v2/user/get", {"userid": "manager", "access_token": "app-token"}:
                return {"errcode": 0, "result": {"unionid": "union"}}
        return None

    def _paged(self, ids, cursor):
        at = int(cursor or 0)
        return list(ids)[at : at + 2], str(at + 2) if list(ids)[at + 2 :] else None

    def _children(self, parent):
        return [key for key, page in self.pages.items() if page.parent == parent]

    def _ancestors(self, key):
        parent = self.pages[key].parent
        return [*self._ancestors(parent), parent] if parent else []

    def _nearest_readers(self, key):
        return next(found for each in [key, *self._ancestors(key)[::-1]] if (found := self.pages[each].readers))

    def _body(self, key, default):
        self.read.append(key)
        return self.bodies.get(key, default)

    def _confluence(self, method, path, given):
        def restriction(key):
            names = self.pages[key].readers or ()
            users = [{"type": "known", "accountId": name} for name in names if name.startswith("@")]
            groups = [{"type": "group", "name": name} for name in names if not name.startswith("@")]
            return {"operation": "read", "restrictions": {"user": {"results": users}, "group": {"results": groups}}}

        def listed(key):
            if key in self.attachments:
                owner, name, _ = self.attachments[key]
                more = {"container": {"id": owner}, "_links": {"download": f"/download/attachments/{key}"}}
                return {"id": key, "type": "attachment", "title": name, "version": {"number": 1}} | more
            page = self.pages[key]
            found = {"id": key, "type": "page", "title": page.title, "version": {"number": page.version}}
            found["ancestors"] = [{"id": each, "title": self.pages[each].title} for each in self._ancestors(key)]
            shown = "restrictions.read.restrictions.group" in given["expand"] and not page.hides_readers
            return (
                found
                | {"_links": {"webui": f"/pages/{key}"}}
                | ({"restrictions": {"read": restriction(key)}} if shown else {})
            )

        match method, path[1:], given:
            case "GET", ["rest", "api", "user", "current"], _:
                return {"type": "known"}
            case "GET", ["rest", "api", "content", "search"], {"cql": cql} if cql.startswith('space = "HR" and'):
                keys, cursor = self._paged(self.attachments if "attachment" in cql else self.pages, given.get("cursor"))
                following = (
                    {"next": str(URL("/rest/api/content/search") % (given | {"cursor": cursor}))} if cursor else {}
                )
                return {"results": list(map(listed, keys)), "_links": following}
            case "GET", ["rest", "api", "content", key, "restriction", "byOperation", "read"], _:
                return web.json_response({}, status=403) if self.pages[key].hides_readers else restriction(key)
            case "GET", ["rest", "api", "content", key], {"expand": "body.storage"}:
                body = self._body(key, f"<p>{self.pages[key].text}</p>")
                return {"title": self.pages[key].title, "body": {"storage": {"value": body}}}
            case "GET", ["download", "attachments", key], _:
                return web.Response(text=self.attachments[key][2])
        return None

    def _notion(self, method, path, given):
        def listed(key):
            page = self.pages[key]
            properties = {
                "Name": {"type": "title", "title": [{"type": "text", "plain_text": page.title}]},
                "Teams": {
                    "type": "multi_select",
                    "multi_select": [{"name": "Sales"}, {"name": "Legal"}] * (key == "2"),
                },
            }
            edited = f"2026-01-01T00:{page.version:02}:00.000Z"
            return {"id": key, "url": f"{self.url}/{key}", "last_edited_time": edited, "properties": properties}

        match method, path[1:], given:
            case "POST", ["search"], {"filter": {"property": "object", "value": "page"}} if given["page_size"] <= 100:
                keys, cursor = self._paged(self.pages, given.get("start_cursor"))
                return {"results": list(map(listed, keys)), "has_more": bool(cursor), "next_cursor": cursor}
            case "GET", ["pages", key, "markdown"], _:
                rest = [f"{key}-rest"] * (f"{key}-rest" in self.bodies)
                text = self._body(key, key in self.pages and self.pages[key].text)
                return {"markdown": text, "truncated": bool(rest), "unknown_block_ids": rest}
        return None

    def _yuque(self, method, path, given):
        def listed(key):
            page = self.pages[key]
            found = {"id": int(key), "type": "Doc", "slug": f"s{key}", "title": page.title, "status": 1}
            return found | {"public": 0 if page.readers else 2, "content_updated_at": f"2026-01-{page.version:02}"}

        if (method, path[:5]) != ("GET", ["api", "v2", "repos", "team", "handbook"]):
            return None
        match path[5:]:
            case []:
                return {"data": {"public": 2}}
            case ["docs"] if int(given["limit"]) <= 100:
                return {"data": list(map(listed, self._paged(self.pages, given["offset"])[0]))}
            case ["docs", key]:
                body = self._body(key, f'<!doctype html><div class="lake-content"><p>{self.pages[key].text}</p></div>')
                return {"data": listed(key) | {"body_html": body}}
        return None

    def _feishu(self, method, path, given):
        def listed(key):
            page = self.pages[key]
            found = {"node_token": f"wik{key}", "obj_token": f"doc{key}", "obj_type": "docx", "node_type": "origin"}
            return found | {
                "title": page.title,
                "has_child": bool(self._children(key)),
                "obj_edit_time": str(page.version),
            }

        def member(name):
            if name.startswith("@"):
                return {"member_type": "openid", "member_id": name[1:], "type": "user", "perm": "view"}
            return {"member_type": "opendepartmentid", "member_id": name, "type": "department", "perm": "view"}

        match method, path[1:], given:
            case "GET", ["wiki", "v2", "spaces", "7034502641455497244", "nodes"], _ if int(given["page_size"]) <= 50:
                parent = given.get("parent_node_token", "")[3:] or None
                keys, cursor = self._paged(self._children(parent), given.get("page_token"))
                data = {"items": list(map(listed, keys)), "has_more": bool(cursor), "page_token": cursor or ""}
            case "GET", ["drive", _, "permissions", node, _], _ if self.pages[node[3:]].hides_readers:
                return web.json_response({"code": 1063002, "msg": "Permission denied"}, status=403)
            case "GET", ["drive", "v2", "permissions", node, "public"], {"type": "wiki"}:
                data = {"permission_public": {"lock_switch": bool(self.pages[node[3:]].readers)}}
            case "GET", ["drive", "v1", "permissions", node, "members"], {"type": "wiki"}:
                data = {"items": list(map(member, self._nearest_readers(node[3:])))}
            case "GET", ["docs", "v1", "content"], {"doc_token": token, "doc_type": "docx", "content_type": "markdown"}:
                page = self.pages[token[3:]]
                data = {"content": self._body(token[3:], f"# {page.title}\n\n{page.text}")}
            case _:
                return None
        return {"code": 0, "data": data}

    def _dingtalk(self, method, path, given):
        def listed(key):
            page = self.pages[key]
            found = {"nodeId": key, "name": f"{page.title}.adoc", "type": "FILE", "extension": "adoc"}
            return found | {
                "hasChildren": bool(self._children(key)),
                "modifiedTimestamp": page.version,
                "url": f"{self.url}/{key}",
            }

        def permission(name):
            member = {"type": "USER", "id": name[1:]} if name.startswith("@") else {"type": "DEPT", "id": name}
            return {"member": member, "role": {"id": "ONLY_VIEWER" if name == "@peeker" else "READER"}}

        match method, path, given:
            case "GET", ["v2.0", "wiki", "workspaces", "W1"], {"operatorId": "union"}:
                return {"workspace": {"rootNodeId": "root"}}
            case "GET", ["v2.0", "wiki", "nodes"], {"operatorId": "union", "parentNodeId": parent, "maxResults": "50"}:
                keys, cursor = self._paged(self._children(None if parent == "root" else parent), given.get("nextToken"))
                return {"nodes": list(map(listed, keys)), "nextToken": cursor}
            case _, ["v2.0", "storage", "spaces", "dentries", key, *_], _ if self.pages[key].hides_readers:
                return web.json_response({"code": "permissionDenied"}, status=403)
            case "GET", ["v2.0", "storage", "spaces", "dentries", key, "permissions", "inheritances"], {
                "unionId": "union"
            }:
                return {"inheritance": "BREAK" if self.pages[key].readers else "PASS_ON"}
            case "POST", ["v2.0", "storage", "spaces", "dentries", key, "permissions", "query"], {"unionId": "union"}:
                names, cursor = self._paged(("@peeker", *self._nearest_readers(key)), given["option"].get("nextToken"))
                return {"permissions": list(map(permission, names)), "nextToken": cursor}
            case "GET", ["v1.0", "doc", "suites", "documents", key, "blocks"], {"operatorId": "union"}:
                blocks = self._body(key, [{"blockType": "paragraph", "paragraph": {"text": self.pages[key].text}}])
                return {"success": True, "result": {"data": blocks}}
        return None
