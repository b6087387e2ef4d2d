"""Against a real OpenLDAP server."""

import json

import pytest
from playwright.async_api import expect

from tests.support.slapd import BASE, LIMITED, PASSWORD, READER, slapd
from tests.support.sources import Repository
from yizhan.identity.directory import members_of
from yizhan.plugins.directory import service

pytestmark = pytest.mark.slow

PAY = "# Pay bands\nA senior engineer's pay band is 91000."


@pytest.fixture
async def ldap(tmp_path_factory):
    """Hana is in HR through Payroll, and the two groups hold each other."""
    async with slapd(tmp_path_factory.mktemp("slapd")) as server:
        for uid in ("ada", "bo", "hana"):
            server.add_person(uid, mail=f"{uid}@example.com")
        server.add_group("Payroll", f"UID=Hana, {BASE}", server.group("HR"))
        server.add_group("HR", server.group("Payroll"), server.person("bo"))
        yield server


def config_for(ldap, **more):
    return {
        "people": {"groups": {"hr": []}, "owners": ["sim:boss"]},
        "directory": {"ldap": ldap.settings(**{"groups": {"hr": "HR"}} | more)},
    }


async def in_hr(world):
    return await world.store.read(members_of, world.space.settings(), "hr")


async def test_somebody_taken_out_of_a_group_is_no_longer_answered_in_chat_or_through_history(
    start_world, ldap, tmp_path
):
    (repository := Repository(tmp_path / "pay")).commit({"pay.md": PAY})
    sources = {"pay": {"type": "git", "url": repository.url, "audience": ["hr"]}}
    world = await start_world(model=True, config=config_for(ldap) | {"sources": sources})
    await world.advance(seconds=1)
    world.model.will_say("It is 91000 [S1].")
    assert "91000" in await world.hana.asks("what is the senior engineer pay band?")
    assert "pay band is 91000" in repr(world.model.requests[-1])

    ldap.set_members("Payroll", ldap.group("HR"))
    await world.advance(minutes=16)
    world.model.will_say("I don't know.")
    await world.hana.asks("what is the senior engineer pay band, again?")
    assert "91000" not in repr(world.model.requests[-1])
    assert await in_hr(world) == ["sim:bo"]


async def test_pages_and_posix_groups_are_read(start_world, ldap, monkeypatch):
    monkeypatch.setattr("yizhan.plugins.directory.ldap.PAGE_SIZE", 2)
    ldap.admin.add(ldap.group("unix"), "posixGroup", {"gidNumber": 7, "memberUid": ["ada", "nobody"]})
    world = await start_world(config=config_for(ldap, groups={"hr": ["unix", ldap.group("Payroll")]}))
    await world.advance(seconds=1)
    assert await in_hr(world) == ["sim:ada", "sim:bo", "sim:hana"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"bind_dn": LIMITED}, "did not finish: sizeLimitExceeded"),
        ({"password": "not-the-password"}, "Check bind_dn and password"),
        ({"base_dn": f"ou=gone,{BASE}"}, "noSuchObject"),
        ({"groups": {"hr": "People"}}, "no group or department 'People'"),
        ({"users": "(uid=nobody)"}, "lists nobody"),
        ({"users": "uid=("}, "could not be read"),
    ],
)
async def test_a_failed_or_half_read_sync_changes_nothing_and_tells_the_owner_once(start_world, ldap, fault, cause):
    world = await start_world(config=config_for(ldap))
    await world.advance(seconds=1)
    await world.configure(**config_for(ldap, **fault))
    await world.advance(minutes=31)
    assert cause in (await service.sync(world.space))["ldap"].problem
    assert await in_hr(world) == ["sim:bo", "sim:hana"]
    assert len(world.received("boss")) == 1


async def test_an_owner_sets_it_up_in_the_console_and_sees_why_somebody_may_read(start_site, browser, ldap):
    site = await start_site()
    page = await site.open(browser, "owner", "directory")
    await page.get_by_role("button", name="Set up").click()
    typed = {"Address": ldap.url, "Sign in as": READER, "Password": PASSWORD, "Search under": BASE}
    for label, value in (typed | {"Groups": "hr: HR", "Identities": "sim:{uid}"}).items():
        await page.get_by_label(label, exact=True).fill(value)
    await page.get_by_role("button", name="Test").click()
    await expect(page.get_by_text("people: 3; hr: 2")).to_be_visible()
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_text("In sync")).to_be_visible()

    saved = await site.get("owner", "/api/directory")
    assert PASSWORD not in json.dumps(saved)
    moved = {"keys": saved["directories"][0]["keys"] | {"url": "ldap://localhost:1"}}
    status, refusal = await site.call("owner", "POST", "/api/directory/ldap/test", json=moved)
    assert (status, "Type it again" in refusal["error"]["message"]) == (400, True)

    await site.world.add_document("pay.md", PAY, "hr")
    for who, shown in {"hana": "In hr: the ldap directory says so.", "ada": "It is for hr."}.items():
        await page.goto(f"{site.url}/#/people/person/sim:{who}")
        await expect(page.get_by_role("heading", name=who)).to_be_visible()
        await page.get_by_label("Ask as this person").fill("senior engineer pay band")
        await page.get_by_role("button", name="Ask").click()
        await expect(page.get_by_text(shown)).to_be_visible()
        await expect(page.get_by_text("91000")).to_have_count(int(who == "hana"))

    ldap.admin.delete(ldap.person("ada"))
    await page.goto(f"{site.url}/#/directory")
    await page.get_by_role("button", name="Sync now").click()
    await expect(page.get_by_role("link", name="sim:ada")).to_be_visible()
    assert await site.world.ada.asks("/help") == ""
