"""The sign-in and contacts APIs of Feishu, DingTalk, WeCom and Slack, as their published documentation gives them.

One company: li in Payroll, which is inside HR; wu in Sales; and old, who has left. Pages hold one item each.
"""

from aiohttp import web

DEPARTMENTS = {2: ("HR", 1), 3: ("Payroll", 2), 4: ("Sales", 1)}
CODE, SECRET, APP_TOKEN, USER_TOKEN = "one-time-code", "app-secret-55", "app-token", "user-token"


class Company:
    def __init__(self):
        self.people = {"li": 3, "wu": 4, "zhao": 4}
        self.signing_in = "li"
        self.failing = None
        """A department whose people cannot be listed."""
        self.callback = None
        self.app = web.Application()
        self.app.router.add_route("*", "/{path:.*}", self._answer)

    def channel(self, kind, url):
        keys = {
            "feishu": {"app_id": "cli_1", "app_secret": SECRET},
            "dingtalk": {"client_id": "ding1", "client_secret": SECRET, "upload_url": url},
            "wecom": {"corp_id": "ww1", "agent_id": 7, "secret": SECRET, "token": "t", "aes_key": "a" * 43},
            "slack": {"bot_token": "xoxb-1", "app_token": "xapp-1"},
        }
        return {"id": "work", "type": {"wecom": "wecom-app"}.get(kind, kind), "base_url": url, **keys[kind]}

    async def _answer(self, request):
        body = await request.json() if request.content_type == "application/json" else dict(await request.post())
        given, path = dict(request.query) | body, request.path
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if path.startswith("/open-apis"):
            found = self._feishu(request.method, path.removeprefix("/open-apis"), given, bearer)
        elif path.startswith("/cgi-bin"):
            found = self._wecom(request.method, path.removeprefix("/cgi-bin/"), given)
        elif path.startswith(("/v1.0", "/topapi")):
            found = self._dingtalk(request.method, path, given, request.headers.get("x-acs-dingtalk-access-token"))
        else:
            found = self._slack(path, given, bearer)
        return web.json_response(found)

    def _within(self, department):
        return [name for name, theirs in self.people.items() if theirs == department]

    def _feishu(self, method, path, given, token):
        def page(items):
            at = int(given.get("page_token", 0))
            more = {"has_more": True, "page_token": str(at + 1)} if items[at + 1 :] else {"has_more": False}
            return {"code": 0, "data": more | ({"items": items[at : at + 1]} if items else {})}

        def open_id(number):
            return "0" if number == 1 else f"od-{number}"

        match method, path, token:
            case "POST", "/auth/v3/tenant_access_token/internal", _ if given["app_secret"] == SECRET:
                return {"code": 0, "tenant_access_token": APP_TOKEN, "expire": 7200}
            case "POST", "/authen/v2/oauth/token", _:
                client = {"grant_type": "authorization_code", "client_id": "cli_1", "client_secret": SECRET}
                if given == client | {"code": CODE, "redirect_uri": self.callback} and self.signing_in in self.people:
                    return {"code": 0, "access_token": USER_TOKEN}
                return {"code": 20010, "error_description": "The user does not have permission to use this app."}
            case "GET", "/authen/v1/user_info", "user-token":
                return {"code": 0, "data": {"open_id": self.signing_in, "name": "李雷", "en_name": "Li Lei"}}
            case "GET", "/bot/v3/info", "app-token":
                return {"code": 0, "bot": {"open_id": "bot", "app_name": "Yizhan"}}
            case "GET", "/contact/v3/departments/0/children", "app-token" if given["fetch_child"] == "true":
                keys = ("open_department_id", "name", "parent_department_id")
                rows = ((open_id(key), name, open_id(parent)) for key, (name, parent) in DEPARTMENTS.items())
                return page([dict(zip(keys, row, strict=True)) for row in rows])
            case "GET", "/contact/v3/users/find_by_department", "app-token" if int(given["page_size"]) <= 50:
                department = int(given["department_id"].removeprefix("od-"))
                if department == self.failing:
                    return {"code": 40004, "msg": "no dept authority error"}
                users = [{"open_id": name, "status": {"is_resigned": False}} for name in self._within(department)]
                return page(users + [{"open_id": "old", "status": {"is_resigned": True}}] * (department == 3))
        return {"code": 99991672, "msg": f"refused {method} {path}"}

    def _dingtalk(self, method, path, given, user_token):
        match method, path, given.get("access_token") or user_token:
            case "POST", "/v1.0/oauth2/accessToken", _ if given["appSecret"] == SECRET:
                return {"accessToken": APP_TOKEN, "expireIn": 7200}
            case "POST", "/v1.0/oauth2/userAccessToken", _:
                client = {"clientId": "ding1", "clientSecret": SECRET, "grantType": "authorization_code"}
                return {"accessToken": USER_TOKEN} if given == client | {"code": CODE} else {"code": "invalidCode"}
            case "GET", "/v1.0/contact/users/me", "user-token":
                return {"unionId": f"union-{self.signing_in}", "nick": "Anything"}
            case "POST", "/topapi/user/getbyunionid", "app-token":
                if (name := given["unionid"].removeprefix("union-")) in self.people:
                    return {"errcode": 0, "result": {"contact_type": 0, "userid": name}}
                return {"errcode": 60121, "errmsg": "找不到该用户"}
            case "POST", "/topapi/v2/user/get", "app-token":
                return {"errcode": 0, "result": {"userid": given["userid"], "name": "李雷"}}
            case "POST", "/topapi/v2/department/listsub", "app-token":
                below = ((key, name) for key, (name, parent) in DEPARTMENTS.items() if parent == given["dept_id"])
                return {"errcode": 0, "result": [{"dept_id": key, "name": name} for key, name in below]}
            case "POST", "/topapi/v2/user/list", "app-token" if (
                given["size"] <= 100 and given["dept_id"] != self.failing
            ):
                names, at = self._within(given["dept_id"]), given["cursor"]
                more = {"has_more": True, "next_cursor": at + 1} if names[at + 1 :] else {"has_more": False}
                return {"errcode": 0, "result": more | {"list": [{"userid": name} for name in names[at : at + 1]]}}
        return {"errcode": 50004, "errmsg": f"refused {method} {path}"}

    def _wecom(self, method, path, given):
        match method, path, given.get("access_token"):
            case "GET", "gettoken", _ if given["corpsecret"] == SECRET:
                return {"errcode": 0, "access_token": APP_TOKEN, "expires_in": 7200}
            case "GET", "auth/getuserinfo", "app-token" if given["code"] == CODE:
                return {"errcode": 0, "userid" if self.signing_in in self.people else "openid": self.signing_in}
            case "GET", "department/list", "app-token":
                every = {1: ("Example", 0)} | DEPARTMENTS
                return {
                    "errcode": 0,
                    "department": [{"id": k, "name": n, "parentid": p} for k, (n, p) in every.items()],
                }
            case "GET", "user/list", "app-token" if (department := int(given["department_id"])) != self.failing:
                users = [{"userid": name, "status": 1} for name in self._within(department)]
                return {"errcode": 0, "userlist": users + [{"userid": "old", "status": 5}] * (department == 3)}
        return {"errcode": 60011, "errmsg": f"refused {method} {path}"}

    def _slack(self, path, given, token):
        match path, token:
            case "/users.list", "xoxb-1":
                users = [{"id": name, "profile": {}} for name in self.people] + [{"id": "old", "deleted": True}]
                at = int(given.get("cursor", 0))
                cursor = str(at + 1) if users[at + 1 :] else ""
                return {"ok": True, "members": users[at : at + 1], "response_metadata": {"next_cursor": cursor}}
            case "/usergroups.list", "xoxb-1" if given["include_users"] == "true" and not self.failing:
                group = {"id": "S1", "handle": "hr", "name": "People team", "users": [*self._within(3), "old"]}
                return {"ok": True, "usergroups": [group]}
        return {"ok": False, "error": "missing_scope"}
