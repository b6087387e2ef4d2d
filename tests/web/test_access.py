"""Who gets in, and to what."""

import asyncio
import base64
import hmac
import re

import aiohttp
import pytest
from fastapi import APIRouter

from tests.support.site import Site
from yizhan.app.web import serve_web
from yizhan.core.clock import DAY
from yizhan.identity.directory import person_of
from yizhan.web import access, application, hooks
from yizhan.web.guard import COOKIE
from yizhan.web.passwords import Passwords
from yizhan.web.request_context import required_role

pytestmark = pytest.mark.slow

PASSWORD = "correct horse battery"
OPEN = {"/", "/healthz", "/static/{name:path}", "/hooks/{address:path}", "/api/session", "/api/session/link"}
OPEN |= {"/auth/providers", "/auth/{name}/login", "/auth/{name}/callback"}
MEMBERS = ("/mcp", "/api/chat/", "/api/me/", "/api/session", "/api/live", "/api/docs", "/api/openapi.json", "/v1/")
OWNERS = ("/api/accounts", "/api/tokens", "/api/audit", "/metrics")


async def sign_in(site, name="owner", password=PASSWORD, **options):
    async with site.http.post(f"{site.url}/api/session", json={"name": name, "password": password}, **options) as got:
        return got.status, got.cookies.get(COOKIE)


async def with_password(site, name="owner"):
    await site.secret(name)
    await site.world.store.write(access.set_password, name, await Passwords().hash(PASSWORD))


async def as_browser(site, secret):
    cookie = {"Cookie": f"{COOKIE}={secret}"}
    return cookie | {"X-CSRF-Token": (await site.call(None, "GET", "/api/session", headers=cookie))[1]["csrf"]}


async def test_every_route_refuses_whoever_ranks_below_it(site):
    below = {"anyone": [], "member": [None], "staff": [None, "ada"], "owner": [None, "ada", "staff"]}
    routes = application.build_app(site.host).routes
    assert len(routes) > 20
    tokens = {name: await site.bearer(name) for name in below["owner"]}
    for route in routes:
        role, path = required_role(route.endpoint).role, re.sub(r"{.*?}", "1", route.path)
        assert role != "anyone" or route.path in OPEN or route.path.startswith("/widget/"), route.path
        assert role != "member" or route.path.startswith(MEMBERS), route.path
        assert role == "owner" or not route.path.startswith(OWNERS), route.path
        for name in below[role]:
            for method in getattr(route, "methods", ()):
                status, _ = await site.call(None, method, path, headers=tokens[name])
                assert status == (403 if name else 401), (name, method, path)
    with pytest.raises(aiohttp.WSServerHandshakeError):
        await site.http.ws_connect(f"{site.url}/api/live")


async def test_a_route_that_names_no_role_stops_the_server_from_being_built(site, monkeypatch):
    router = APIRouter()
    router.get("/api/forgotten")(lambda: "secret")
    monkeypatch.setattr(hooks, "router", router)
    with pytest.raises(TypeError, match="Anyone, Member, Staff or Owner"):
        application.build_app(site.host)


async def test_a_link_works_once_for_a_day_and_is_not_stored(site):
    async def use(code):
        return (await site.call(None, "POST", "/api/session/link", json={"code": code}))[0]

    replaced, code = await site.secret("ada", "link"), await site.secret("ada", "link")
    assert not any(code.encode() in file.read_bytes() for file in site.world.home.path.rglob("*") if file.is_file())
    assert (await site.call(None, "GET", "/v1/models", headers={"Authorization": f"Bearer {code}"}))[0] == 401
    assert await use(replaced) == 401
    assert sorted(await asyncio.gather(use(code), use(code))) == [204, 401]
    late = await site.secret("ada", "link")
    site.world.clock.move_to(site.world.clock.now() + DAY + 1)
    assert await use(late) == 401


async def test_guessing_is_throttled_even_in_parallel_without_locking_out_other_addresses(site):
    await with_password(site)
    guesses = await asyncio.gather(*(sign_in(site, password=f"guess {number}") for number in range(8)))
    assert sorted(status for status, _ in guesses) == [401] * 5 + [429] * 3
    assert (await sign_in(site))[0] == 429
    assert (await sign_in(site, headers={"X-Forwarded-For": "192.0.2.7"}))[0] == 204
    site.world.clock.move_to(site.world.clock.now() + 901)
    status, cookie = await sign_in(site)
    assert (status, cookie["httponly"], cookie["samesite"]) == (204, True, "lax")
    assert (await sign_in(site, "nobody"))[0] == 401


async def test_a_cookie_changes_nothing_without_the_csrf_token_or_from_another_site(site):
    headers = await as_browser(site, await site.secret("ada", "session"))

    async def make_token(headers):
        return (await site.call(None, "POST", "/api/me/tokens", json={"label": "x"}, headers=headers))[0]

    assert await make_token({"Cookie": headers["Cookie"]}) == 403
    assert await make_token(headers | {"Origin": "https://other.example"}) == 403
    assert await make_token(headers | {"Origin": "null"}) == 403
    assert await make_token(headers | {"Origin": site.url}) == 201
    with pytest.raises(aiohttp.WSServerHandshakeError):
        await site.http.ws_connect(f"{site.url}/api/live", headers=headers, origin="https://other.example")


async def test_only_our_own_names_are_answered(site):
    async def status(host):
        return (await site.call(None, "GET", "/", headers={"Host": host}))[0]

    assert [await status(host) for host in ("localhost:1", "[::1]:80", "yz.example", "[")] == [200, 200, 403, 403]
    await site.world.configure(web={"port": 0, "public_url": "https://YZ.example:443/"})
    assert [await status(host) for host in ("yz.example", "yz.example.other.example")] == [200, 403]
    await with_password(site)
    assert (await sign_in(site, headers={"Origin": "https://yz.example"}))[1]["secure"]
    async with site.http.get(site.url) as page:
        policy = page.headers["Content-Security-Policy"]
        assert re.match(r"default-src 'none'; script-src 'self' 'sha256-[\w+/=]+';", policy)


async def test_a_new_password_needs_the_old_one_and_signs_other_browsers_out(site):
    await with_password(site, "ada")
    here, there = [await as_browser(site, (await sign_in(site, "ada"))[1].value) for _ in range(2)]

    async def change(**body):
        return await site.call(None, "PUT", "/api/me/password", json=body, headers=here)

    assert (await change(password="another long one"))[0] == 400
    assert "10 characters" in (await change(current=PASSWORD, password="short"))[1]["error"]["message"]
    assert (await change(current=PASSWORD, password="another long one"))[0] == 204
    assert (await site.call(None, "GET", "/api/me/tokens", headers=there))[0] == 401
    assert [(await sign_in(site, "ada", each))[0] for each in (PASSWORD, "another long one")] == [401, 204]


async def test_a_token_is_revoked_only_by_its_holder_or_an_owner_and_cannot_make_another(site):
    bearer = {"Authorization": f"Bearer {await site.secret('ada')}"}
    (token,) = (await site.call(None, "GET", "/api/me/tokens", headers=bearer))[1]["items"]
    assert (await site.call(None, "POST", "/api/me/tokens", json={"label": "x"}, headers=bearer))[0] == 403
    assert (await site.call("bo", "DELETE", f"/api/me/tokens/{token['id']}"))[0] == 400
    assert (await site.call("owner", "DELETE", f"/api/tokens/{token['id']}"))[0] == 204
    assert (await site.call(None, "GET", "/v1/models", headers=bearer))[0] == 401


async def test_roles_reach_chat_the_last_owner_stays_and_every_change_is_audited(site):
    async def owns(name):
        return (await site.world.store.read(person_of, site.world.runtime.settings(), f"web:{name}")).owner

    status, refusal = await site.call("owner", "DELETE", "/api/accounts/owner")
    assert (status, refusal["error"]["message"]) == (400, "owner is the only owner. Make another owner first.")
    await site.call("owner", "POST", "/api/accounts", json={"name": "ada", "role": "owner"})
    assert await owns("ada")
    await site.call("owner", "PATCH", "/api/accounts/ada", json={"role": "staff"})
    assert not await owns("ada")
    await site.call("owner", "DELETE", "/api/accounts/ada")
    assert (await site.call("owner", "POST", "/api/accounts", json={"name": "ada"}))[0] == 400

    first = await site.get("owner", "/api/audit?limit=2")
    rest = await site.get("owner", f"/api/audit?limit=2&cursor={first['next']}")
    assert rest["next"] is None
    assert [(each["actor"], each["action"], each["target"]) for each in first["items"] + rest["items"]] == [
        ("web:owner", "remove_account", "/api/accounts/ada"),
        ("web:owner", "change_role", "/api/accounts/ada to staff"),
        ("web:owner", "add_account", "/api/accounts ada as owner"),
    ]


async def test_a_person_can_export_their_account_and_erase_its_tokens_and_addresses(site):
    await with_password(site, "ada")
    await sign_in(site, "ada")
    (data,) = [each for each in site.world.space.hooks.personal_data if each.name == "console"]
    ada = frozenset({"web:ada", "tg:owner"})
    (held,) = await site.world.store.read(data.export, ada)
    assert (held["tokens"], held["audit"][0]["target"]) == (["test"], "127.0.0.1")
    assert "argon2" not in str(held)
    await site.world.store.write(data.erase, ada)
    (held,) = await site.world.store.read(data.export, ada)
    assert (held["tokens"], held["audit"][0]["target"]) == ([], "")


async def test_wrong_passwords_are_counted_across_web_processes(site):
    await with_password(site)
    async with serve_web(site.world.runtime) as other:
        second = Site(site.world, other, site.http)
        guesses = [(await sign_in(each, password="a wrong guess"))[0] for each in (site, second) * 3]
    assert guesses == [401] * 5 + [429]


def totp_code(key, now):
    """RFC 6238, written out as a second opinion."""
    digest = hmac.digest(base64.b32decode(key), int(now // 30).to_bytes(8), "sha1")
    return f"{(int.from_bytes(digest[digest[-1] & 15 :][:4]) & 0x7FFFFFFF) % 10**6:06}"


async def test_a_second_factor_is_asked_for_works_once_and_cannot_be_guessed(site):
    async def with_code(code, password=PASSWORD):
        login = {"name": "owner", "password": password, "code": code}
        return (await site.call(None, "POST", "/api/session", json=login))[0]

    await with_password(site)
    clock, browser = site.world.clock, await as_browser(site, (await sign_in(site))[1].value)
    key = (await site.call(None, "GET", "/api/me/totp/new", headers=browser))[1]["key"]
    new = {"key": key, "code": totp_code(key, clock.now()), "current": PASSWORD}
    for wrong in ({"code": "000000"}, {"current": "not my password"}):
        assert (await site.call(None, "PUT", "/api/me/totp", json=new | wrong, headers=browser))[0] == 400
    assert (await site.call("owner", "PUT", "/api/me/totp", json=new))[0] == 403
    assert (await site.call(None, "PUT", "/api/me/totp", json=new, headers=browser))[0] == 204

    clock.move_to(clock.now() + 901)
    code = totp_code(key, clock.now())
    assert [await with_code(""), await with_code(code, "not my password")] == [428, 401]
    assert [await with_code(f"{code[:3]} {code[3:]}"), await with_code(code)] == [204, 428]
    assert [await with_code("123456") for _ in range(4)] == [428, 428, 428, 429]

    by_link = await as_browser(
        site, await site.world.store.write(access.issue, "owner", "session", clock.now(), "link")
    )
    assert (await site.call(None, "POST", "/api/me/totp/remove", json={}, headers=by_link))[0] == 204
    clock.move_to(clock.now() + 901)
    assert await with_code("") == 204
