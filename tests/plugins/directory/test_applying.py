"""Who is joined to whom, and what happens when people leave or their names pass to others."""

import pytest

from yizhan.identity.directory import person_of
from yizhan.identity.tables import accounts
from yizhan.plugin import Problem
from yizhan.plugins.directory import applying
from yizhan.plugins.directory.listing import Group, Listing, Member
from yizhan.web import access


@pytest.fixture
async def world(start_world):
    world = await start_world(config={"people": {"groups": {"hr": ["sim:listed"]}, "owners": ["sim:listed"]}})

    async def listed(directory, *members, hr=(), confirmed=False):
        groups = {each.key: {"hr"} if each.key in hr else set() for each in members}
        by_key = {each.key: each for each in members}
        await world.store.write(lambda db: applying.apply_listing(db, directory, by_key, groups, confirmed=confirmed))

    world.listed = listed
    world.known = lambda identity: world.store.read(person_of, world.space.settings(), identity)
    return world


STAYS = Member("stays", ["sim:stays"])


async def with_account(world, name, email=None):
    await world.store.write(access.add, name, "member", 0)
    await world.store.write(accounts.set_email, name, email)


async def test_an_email_joins_directories_and_an_account_but_a_shared_one_joins_nobody(world):
    await with_account(world, "ada", "ada@example.com")
    await world.listed(
        "slack", Member("U1", ["sim:ada"], ["Ada@example.com"]), Member("U2", ["sim:bo"], ["team@x.com"])
    )
    shared = [Member(key, [], ["team@x.com"]) for key in "23"]
    await world.listed("ldap", Member("1", [], ["ada@example.com"]), *shared, hr="123")
    ada, bo = await world.known("web:ada"), await world.known("sim:bo")
    assert (ada.identities, ada.groups) == ({"web:ada", "sim:ada"}, {"hr"})
    assert (bo.identities, bo.groups) == ({"sim:bo"}, set())


async def test_a_leaver_loses_all_access_even_after_erasure_and_gets_it_back_on_return(world):
    await with_account(world, "ada", "ada@example.com")
    token, ada = (
        await world.store.write(access.issue, "ada", "token", 0),
        Member("1", ["sim:listed"], ["ada@example.com"]),
    )
    await world.listed("ldap", ada, STAYS)
    assert await world.person("listed").asks("/help")

    await world.listed("ldap", STAYS)
    gone = await world.known("sim:listed")
    assert (gone.groups, gone.owner) == (set(), False)
    assert await world.store.read(access.caller_of, token, "token", 1) is None
    with pytest.raises(access.Departed):
        await world.store.write(access.issue, "ada", "session", 0)
    assert await world.person("listed").asks("/help") == ""

    await world.listed("ldap", ada, STAYS)
    assert (await world.known("web:ada")).groups == {"hr"}
    await world.listed("ldap", STAYS)
    await world.erase("sim:listed")
    assert await world.person("listed").asks("/help") == ""
    await world.store.write(applying.let_back_in, "sim:listed")
    assert await world.person("listed").asks("/help")


async def test_a_newcomer_does_not_inherit_the_accounts_of_whoever_had_their_email_or_id(world):
    await with_account(world, "ada", "a@example.com")
    await with_account(world, "bo", "b@example.com")
    await world.listed(
        "ldap", Member("1", ["sim:ada"], ["a@example.com"]), Member("2", ["sim:bo", "tg:7"], ["b@example.com"])
    )
    renamed = Member("2", ["sim:bo"], ["b2@example.com"])
    newcomer = Member("3", ["sim:new", "sim:ada", "tg:7"], ["a@example.com", "b@example.com"])
    await world.listed("ldap", renamed, newcomer, hr="3")
    assert (await world.known("sim:new")).identities == {"sim:new", "tg:7"}
    assert (await world.known("sim:ada")).departed
    assert (await world.known("web:bo")).groups == set()


async def test_an_account_with_no_password_is_not_claimed_by_its_name(world):
    for name in ("ada", "bo"):
        await with_account(world, name)
    await world.store.write(access.set_password, "bo", "hash")
    await world.listed("ldap", Member("1", ["web:ada"]), Member("2", ["web:bo"]), hr="12")
    assert [(await world.known(each)).groups for each in ("web:ada", "web:bo")] == [set(), {"hr"}]


async def test_many_leavers_at_once_wait_to_be_confirmed(world):
    everyone = [Member(str(number), [f"sim:p{number}"]) for number in range(10)]
    await world.listed("ldap", *everyone, hr="9")
    for remaining in ([], everyone[:5]):
        with pytest.raises(applying.NeedsConfirming, match="no longer listed"):
            await world.listed("ldap", *remaining, hr="0")
    assert [(await world.known(each)).groups for each in ("sim:p0", "sim:p9")] == [set(), {"hr"}]
    await world.listed("ldap", *everyone[:5], confirmed=True)
    assert (await world.known("sim:p9")).departed


async def test_a_removed_directory_takes_its_groups_and_shuts_nobody_out(world):
    await world.listed("ldap", STAYS, hr=["stays"])
    await world.store.write(applying.forget_others, [])
    person = await world.known("sim:stays")
    assert (person.groups, person.departed) == (set(), False)


async def test_handoffs_reach_synced_members(world):
    await world.configure(people={"groups": {"hr": []}}, handoff={"to": "hr"})
    await world.listed("ldap", Member("1", ["sim:hana"]), hr="1")
    await world.ada.asks("where do I park?")
    await world.advance(seconds=5)
    assert "where do I park?" in world.hana.received[-1]


def test_a_name_that_two_groups_have_is_refused():
    listing = Listing(groups={key: Group(key, ["Sales"]) for key in "12"})
    with pytest.raises(Problem, match="Name one by its id: 1; 2"):
        listing.groups_by_member({"sales": ["sales"]})
