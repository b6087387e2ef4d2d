"""Who is in a group, when members also come from a directory or single sign-on."""

from yizhan.config.settings import Settings
from yizhan.identity.directory import members_of
from yizhan.identity.tables import people

SETTINGS = Settings.model_validate({"people": {"groups": {"hr": ["tg:zoe", "tg:left"], "it": []}}})


async def test_members_follow_grants_departures_and_erasure(store):
    def fill(db):
        for name in ("zoe", "bo", "ada", "owner"):
            people.grant(db, f"tg:{name}", "ldap", ["hr"])
        people.grant(db, "tg:ada", "oidc", ["hr", "it"])
        people.set_owner(db, "tg:owner", True)
        people.set_departed(db, ["tg:left", "tg:bo"], True)

    await store.write(fill)
    assert await store.read(members_of, SETTINGS, "hr") == ["tg:zoe", "tg:ada", "tg:owner"]
    await store.write(people.grant, "tg:ada", "oidc", [])
    assert await store.read(members_of, SETTINGS, "it") == []
    assert "tg:ada" in await store.read(members_of, SETTINGS, "hr")
    await store.write(people.erase, frozenset({"tg:ada", "tg:owner"}))
    assert await store.read(members_of, SETTINGS, "hr") == ["tg:zoe"]
