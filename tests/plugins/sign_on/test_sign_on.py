"""The trip to a provider and back, against stand-ins that can misbehave."""

import base64
import hashlib
import json

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from joserfc import jwt
from joserfc.jwk import ECKey, OctKey
from yarl import URL

from tests.support.company_apis import CODE
from yizhan.config.loading import ConfigError
from yizhan.identity.directory import person_of
from yizhan.plugins.directory import applying
from yizhan.plugins.directory.listing import Member
from yizhan.web import access
from yizhan.web.guard import COOKIE

pytestmark = pytest.mark.slow

KEY, SECRET = ECKey.generate_key(parameters={"kid": "one"}), "client-secret-8841"


class Provider:
    def __init__(self, clock):
        self.clock, self.claims, self.user_info, self.asked, self.signing = clock, {}, {}, {}, ("ES256", KEY)
        self.app = web.Application()
        self.app.router.add_route("*", "/{path:.*}", self._answer)

    async def _answer(self, request):
        if request.path == "/token":
            return await self._token(request)
        names = {
            "authorization_endpoint": "form",
            "token_endpoint": "token",
            "jwks_uri": "keys",
            "userinfo_endpoint": "me",
        }
        answers = {
            "/.well-known/openid-configuration": {"issuer": self.url}
            | {k: f"{self.url}/{v}" for k, v in names.items()},
            "/keys": {"keys": [KEY.as_dict(private=False)]},
            "/me": {"sub": self.claims.get("sub")} | self.user_info,
        }
        return web.json_response(answers[request.path])

    async def _token(self, request):
        form, now = await request.post(), int(self.clock.now())
        if request.headers.get("Authorization") != f"Basic {base64.b64encode(f'yizhan:{SECRET}'.encode()).decode()}":
            return web.json_response({"error": "invalid_client"}, status=401)
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode()[:-1]
        if (form["code"], form["redirect_uri"], challenge) != (
            CODE,
            *map(self.asked.get, ("redirect_uri", "code_challenge")),
        ):
            return web.json_response({"error": "invalid_grant"}, status=400)
        claims = {"iss": self.url, "aud": "yizhan", "iat": now, "exp": now + 60, "nonce": self.asked["nonce"]}
        token = jwt.encode({"alg": self.signing[0], "kid": "one"}, claims | self.claims, self.signing[1])
        return web.json_response({"id_token": token, "access_token": "access", "token_type": "Bearer"})


@pytest.fixture
async def provider(clock):
    async with TestServer((made := Provider(clock)).app) as server:
        made.url = str(server.make_url("")).rstrip("/")
        yield made


@pytest.fixture
def start(start_site, provider):
    async def start(people=None, **oidc):
        keys = {"issuer": provider.url, "client_id": "yizhan", "client_secret": SECRET} | oidc
        return await start_site(config={"web": {"port": 0, "oidc": keys}, "people": people or {"groups": {"hr": []}}})

    return start


async def trip(site, at_provider, name="oidc", *, cookies=None, connect=False, **back):
    """The session that a browser ends with, or why it was refused. It never goes to the provider's own page."""
    async with aiohttp.ClientSession(site.url, cookie_jar=aiohttp.CookieJar(unsafe=True), cookies=cookies) as http:
        if connect:
            csrf = {"X-CSRF-Token": (await (await http.get("/api/session")).json())["csrf"]}
            address = (await (await http.post(f"/api/me/sign-on/{name}", headers=csrf)).json())["address"]
        else:
            address = (await http.get(f"/auth/{name}/login", allow_redirects=False)).headers["Location"]
        at_provider(asked := dict(URL(address).query))
        query = {"code": CODE, "authCode": CODE, "state": asked["state"]} | back
        landed = (await http.get(URL(asked["redirect_uri"]).path, params=query, allow_redirects=False)).headers[
            "Location"
        ]
        session = await (await http.get("/api/session")).json()
        if "refused" in landed:
            assert session is None or connect
            return landed.rpartition("/")[2]
        return session


async def sign_in(site, provider, claims, **options):
    provider.claims = claims
    return await trip(site, provider.asked.update, **options)


async def known(site, identity):
    return await site.world.store.read(person_of, site.world.space.settings(), identity)


async def test_the_first_sign_in_makes_a_member_whose_groups_and_role_follow_the_claims(start, provider):
    site = await start(groups_claim="realm.roles", groups={"hr": ["/people"]}, owners=["admins"], staff=["desk"])
    await site.secret("owner")
    hana = {"sub": "7", "preferred_username": "Hana@example.com", "name": "Hana Ito"}
    for roles, role, groups in (
        ([], "member", set()),
        (["/people", "admins"], "owner", {"hr"}),
        (["hr", "desk"], "staff", set()),
    ):
        session = await sign_in(site, provider, hana | {"realm": {"roles": roles}})
        person = await known(site, "web:hana")
        assert (session["name"], session["role"], person.groups, person.name) == ("hana", role, groups, "Hana Ito")
    await site.world.store.write(access.remove, "hana")
    await site.world.erase("web:hana")
    assert await sign_in(site, provider, hana) == "closed"


async def test_no_name_or_email_opens_somebody_elses_account(start, provider):
    site = await start({"groups": {"hr": ["web:hana"]}})
    await site.secret("owner")
    names = [
        (await sign_in(site, provider, {"sub": each, "preferred_username": each}))["name"] for each in ("owner", "hana")
    ]
    assert names == ["owner-2", "hana-2"]

    await site.world.configure(
        directory={"ldap": {"url": "ldap://localhost:1", "bind_dn": "x", "password": "unused-pw", "base_dn": "x"}}
    )
    listed = {"1": Member("1", ["sim:ada"], ["ada@example.com"])}
    await site.world.store.write(lambda db: applying.apply_listing(db, "ldap", listed, {"1": {"hr"}}, confirmed=False))
    provider.user_info = {"email": "eve@example.com", "email_verified": True}
    await sign_in(site, provider, {"sub": "e", "preferred_username": "eve", "email": "ada@example.com"})
    provider.user_info = {}
    await sign_in(site, provider, {"sub": "a", "email": "Ada@example.com", "email_verified": True})
    assert [(await known(site, each)).groups for each in ("web:eve", "web:ada")] == [set(), {"hr"}]


async def test_a_bad_token_or_state_gives_no_session(start, provider):
    site = await start(allow=["@example.com", "contractors"])
    good = {"sub": "7", "email": "a@example.com", "email_verified": True}
    for claims in ({"aud": "another"}, {"iss": "https://other.example"}, {"nonce": "old"}, {"exp": 5}):
        assert await sign_in(site, provider, good | claims) == "failed", claims
    for provider.signing in (("ES256", ECKey.generate_key()), ("HS256", OctKey.import_key(SECRET * 2))):
        assert await sign_in(site, provider, good) == "failed"
    provider.signing, provider.user_info = ("ES256", KEY), {"sub": "8"}
    assert await sign_in(site, provider, good) == "failed"
    provider.user_info = {}
    assert await sign_in(site, provider, good, state="another") == "expired"
    assert await sign_in(site, provider, good, error="access_denied") == "declined"
    for claims in (
        {"email_verified": False},
        {"email": "a@example.com.evil.example"},
        {"email": None, "groups": ["@example.com"]},
    ):
        assert await sign_in(site, provider, good | claims) == "not_allowed", claims
    assert (await sign_in(site, provider, {"sub": "9", "groups": "contractors"}))["role"] == "member"


async def test_a_password_account_is_connected_by_its_holder(start, provider):
    site = await start()
    owner, bo = [{COOKIE: await site.secret(name, "session")} for name in ("owner", "bo")]
    assert (await sign_in(site, provider, {"sub": "7"}, cookies=owner, connect=True))["name"] == "owner"
    assert (await sign_in(site, provider, {"sub": "7"}))["role"] == "owner"
    assert await sign_in(site, provider, {"sub": "7"}, cookies=bo, connect=True) == "taken"


async def test_set_up_is_tested_and_never_gives_the_secret_back(start, provider):
    site = await start()
    saved = await site.get("owner", "/api/sign-on")
    assert SECRET not in json.dumps(saved)
    for change, expected in (
        ({}, "1 signing key"),
        ({"client_secret": "wrong-secret"}, "Check client_id and client_secret"),
    ):
        _, answer = await site.call("owner", "POST", "/api/sign-on/oidc/test", json={"oidc": saved["oidc"] | change})
        assert expected in str(answer)
    with pytest.raises(ConfigError, match="anybody can have an account"):
        site.world.space.settings.parse("web: {oidc: {issuer: 'https://accounts.google.com', client_id: x}}")


@pytest.mark.parametrize("kind", ["feishu", "dingtalk", "wecom"])
async def test_a_platform_signs_in_its_own_people_as_who_they_are_in_chat(start_site, company, kind):
    def at_platform(asked):
        company.callback = asked["redirect_uri"]

    web_keys, people = {"port": 0, "sign_on_with": ["work"]}, {"groups": {"hr": ["work:li"]}}
    site = await start_site(
        config={"web": web_keys, "people": people, "channels": [company.channel(kind, company.url)]}
    )
    first, again = await trip(site, at_platform, "work"), await trip(site, at_platform, "work")
    assert (first["name"], first["role"]) == (again["name"], "member")
    assert (await known(site, f"web:{first['name']}")).groups == {"hr"}
    await site.world.store.write(access.shut_out, ["work:li"])
    assert await trip(site, at_platform, "work") == "closed"
    company.signing_in = "outsider"
    assert await trip(site, at_platform, "work") in ("not_allowed", "failed")
