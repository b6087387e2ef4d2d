"""What is peculiar to Discord, and a second opinion from discord.py."""

import asyncio
import random
from dataclasses import replace

import pytest
from yarl import URL

from tests.support.channels.contract import Sent, until
from tests.support.channels.platforms import discord as stand_in
from tests.support.channels.platforms.discord import BOT, BOT_ROLE, DIRECT, GUILD, PRIVATE_THREAD, THREAD, Discord
from tests.support.channels.rig import rigged
from yizhan.channels.discord import channel, gateway, members
from yizhan.core.errors import Problem
from yizhan.core.events import Button

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
async def rig(clock, tmp_path, monkeypatch):
    async with rigged(Discord, clock, tmp_path, monkeypatch, quick=False, streaming=True) as rig:
        yield rig


def texts(rig):
    return [event.text for event in rig.inbox.events]


async def test_a_dropped_link_resumes_and_replays_what_was_not_stored(rig, monkeypatch):
    platform, accept = rig.platform, rig.inbox.accept

    async def fails_once(events, **options):
        monkeypatch.setattr(rig.inbox, "accept", accept)
        raise OSError("the disk is full")

    await rig.hear(platform.say("one"))
    await platform.drop_link()
    await rig.hear(platform.say("two"))
    monkeypatch.setattr(rig.inbox, "accept", fails_once)
    await rig.hear(platform.say("three"))
    await until(lambda: rig.inbox.connections == 3)
    await (await platform.live_socket()).send_json({"op": 7, "d": None})
    await until(lambda: rig.inbox.connections == 4)
    assert (texts(rig), platform.greetings) == (["one", "two", "three"], ["identify", *["resume"] * 3])


async def test_without_a_session_history_fills_the_gap(rig, clock):
    platform = rig.platform
    await rig.hear(platform.say("before"))
    await rig.stop()
    clock.move_to(clock.now() + 3600)
    missed = [platform.write("direct"), *(platform.write(f"{n}", platform.group) for n in range(120))]
    missed.append(platform.write("in a thread", THREAD))
    await rig.start()
    await until(lambda: "in a thread" in texts(rig))
    assert texts(rig) == ["before", *(message["content"] for message in missed)]

    platform.forget_session()
    platform.write("lost with the session")
    await rig.hear(platform.drop_link())
    assert (texts(rig)[-1], platform.greetings[-2:]) == ("lost with the session", ["resume", "identify"])


async def test_it_does_not_hammer_a_gateway_that_refuses_it(rig, clock):
    platform = rig.platform
    platform.close_with = 4014
    await platform.drop_link()
    await until(lambda: len(rig.link_errors) > 4)
    assert "privileged intent" in str(rig.link_errors[-1])
    platform.sessions_left = 3
    clock.move_to(clock.now() + 3601)
    await until(lambda: "nearly all the sessions" in str(rig.link_errors[-1]))
    assert platform.links_opened == 2


async def test_without_the_content_intent_it_connects_and_says_so(rig):
    await rig.stop()
    rig.platform.flags, rig.platform.guilds = 0, []
    await rig.start()
    found = await rig.channel.check()
    assert "hears only mentions" in found
    assert f"authorize?client_id={BOT}&scope=bot" in found
    with pytest.raises(Problem, match="Server Members Intent"):
        await rig.channel.members(rig.platform.group, [])


async def test_its_role_and_a_reply_address_it(rig):
    platform = rig.platform
    event = await rig.hear(platform.post(platform.write(f"<@&{BOT_ROLE}> ask <@7> <:ok:12>", platform.group)))
    assert (event.text, event.mentioned, event.group_name) == ("ask @Li :ok:", True, "ops")
    ours = platform.messages[await rig.channel.send(rig.reply(event, "Done."))]
    answer = await rig.hear(platform.post(platform.write("why?", platform.group, type=19, referenced_message=ours)))
    assert (answer.mentioned, answer.quoted) == (True, "Done.")
    assert not (await rig.hear(platform.post(platform.write("<@&702> hi", platform.group)))).mentioned


async def test_a_public_thread_belongs_to_its_channel_and_a_private_one_does_not(rig):
    platform = rig.platform
    public = await rig.hear(platform.post(platform.write("hi", THREAD)))
    private = await rig.hear(platform.post(platform.write("hi", PRIVATE_THREAD)))
    assert (public.group, private.group) == (platform.group, PRIVATE_THREAD)
    for reply in (rig.reply(public, "a"), rig.reply(public, "b", reply_to=None), rig.reply(private, "c")):
        await rig.send(reply)
    assert [where for where, _ in platform.posted] == [THREAD, platform.group, PRIVATE_THREAD]


async def test_edits_and_deletions_are_heard(rig):
    platform, said = rig.platform, rig.platform.write("one")
    await platform.dispatch("MESSAGE_UPDATE", said)
    await platform.dispatch("MESSAGE_CREATE", {"id": "1"})
    await platform.dispatch("MESSAGE_UPDATE", said | {"content": "two", "edited_timestamp": said["timestamp"]})
    await platform.dispatch("MESSAGE_DELETE", {"id": said["id"], "channel_id": DIRECT})
    await platform.dispatch("MESSAGE_DELETE_BULK", {"ids": ["5"], "channel_id": THREAD, "guild_id": GUILD})
    await until(lambda: len(rig.inbox.events) == 3)
    assert [(event.kind, event.id, event.chat, event.text) for event in rig.inbox.events] == [
        ("edit", said["id"], platform.user, "two"),
        ("recall", said["id"], platform.user, ""),
        ("recall", "5", platform.group, ""),
    ]


async def test_a_streamed_answer_ends_in_its_preview_and_a_resend_shows_once(rig):
    event = await rig.hear(rig.platform.say("hi"))
    streamed, resent = rig.reply(event, "One"), rig.reply(event, "Again")
    await rig.channel.preview(streamed)
    await rig.build().send(replace(streamed, text="One two"))
    await rig.send(resent)
    await rig.send(resent)
    assert rig.platform.sent == [Sent(rig.platform.user, "One two"), Sent(rig.platform.user, "Again")]


async def test_discord_py_reads_the_same_messages_and_presses(rig, monkeypatch):
    import discord

    platform, heard = rig.platform, asyncio.Queue()
    event = await rig.hear(platform.say("你好", group=True, mention=True))
    await rig.send(rig.reply(event, "Yes", buttons=(Button("Why", "/why"),)))
    press = await rig.hear(platform.press("Why"))
    await until(lambda: platform.acknowledged)
    await rig.stop()

    monkeypatch.setattr(discord.http.Route, "BASE", f"{platform.url}/api/v10")
    monkeypatch.setattr(discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", URL(platform._address("gateway")))
    intents = discord.Intents(guilds=True, guild_messages=True, dm_messages=True, message_content=True)
    assert intents.value == gateway.GUILDS | gateway.GUILD_MESSAGES | gateway.DIRECT_MESSAGES | gateway.MESSAGE_CONTENT
    async with discord.Client(intents=intents, guild_ready_timeout=0.05) as client:
        client.on_message = client.on_interaction = heard.put
        platform.spawn(client.start(stand_in.TOKEN))
        await until(client.is_ready)
        await platform.redeliver()
        message = await heard.get()
        assert (str(message.id), str(message.author.id), str(message.channel.id)) == (
            event.id,
            event.sender,
            event.group,
        )
        assert (message.created_at.timestamp(), message.mentions) == (event.at, [client.user])

        view = discord.ui.View()
        view.add_item(discord.ui.Button(label="Why", custom_id="/why"))
        quiet = {"allowed_mentions": discord.AllowedMentions.none(), "suppress_embeds": True}
        await message.channel.send("Yes", view=view, reference=message.to_reference(fail_if_not_exists=False), **quiet)
        (_, ours), (_, theirs) = platform.posted
        assert is_within(ours | {"nonce": theirs["nonce"]}, theirs)

        await platform.press("Why")
        interaction = await heard.get()
        assert (str(interaction.user.id), interaction.data["custom_id"]) == (press.sender, press.text)
    wanted = ("view_channel", "send_messages", "attach_files", "read_message_history", "send_messages_in_threads")
    assert discord.Permissions(**dict.fromkeys(wanted, True)).value == channel.PERMISSIONS


def is_within(ours, theirs):
    """They spell out more defaults than we do, and write ids as numbers."""
    if isinstance(ours, dict):
        return all(is_within(value, theirs[name]) for name, value in ours.items())
    if isinstance(ours, list):
        return all(is_within(*pair) for pair in zip(ours, theirs, strict=True))
    return str(ours) == str(theirs)


async def test_discord_py_agrees_on_who_can_view_a_channel():
    import discord

    chance, state, outcomes = random.Random(1), discord.Client(intents=discord.Intents.all())._connection, set()
    view, roles, users = members.VIEW_CHANNEL, [GUILD, "1", "2", "3"], ["11", "12", "13", "14"]
    for _ in range(300):
        overwrites = [
            stand_in.overwrite(target, of_member=target in users, **{chance.choice(["allow", "deny"]): view})
            for target in roles + users
            if chance.random() < 0.4
        ]
        data = {
            "id": GUILD,
            "owner_id": users[0],
            "roles": [stand_in.role(each, chance.choice([0, 0, 0, view, view, 8])) for each in roles],
            "members": [stand_in.member(user, chance.sample(roles[1:], chance.randrange(3))) for user in users],
            "channels": [{"id": "9", "type": 0, "name": "a", "position": 0, "permission_overwrites": overwrites}],
        }
        guild = discord.Guild(data=data, state=state)
        permissions = {each["id"]: int(each["permissions"]) for each in data["roles"]}
        for member in data["members"]:
            ours = members.can_view(member, data, permissions, {each["id"]: each for each in overwrites})
            assert ours == guild.channels[0].permissions_for(guild.get_member(int(member["user"]["id"]))).view_channel
            outcomes.add(ours)
    assert outcomes == {True, False}
