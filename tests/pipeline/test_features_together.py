"""Conversations in which two features meet."""

import asyncio

import pytest

from tests.support.model_server import Call as Calls
from tests.support.tools import give
from yizhan.approvals import service as approval_service
from yizhan.approvals.notices import notify_approvers
from yizhan.db.schema import all_tables
from yizhan.tools.tool import Call, Effect, tool

OFFICE = {
    "people": {"owners": ["sim:olga"], "groups": {"hr": ["sim:hana"]}},
    "handoff": {"to": "hr"},
    "tools": {"trusted": ["sim:ada"]},
}
TASK = "count the stars"


@pytest.fixture
async def world(start_world):
    """Olga is an owner, and Hana takes handoffs. `wire` needs approval."""
    world = await start_world(model=True, config=OFFICE)
    world.olga, world.wired = world.person("olga"), []

    @tool(effect=Effect.RISKY)
    async def wire(call: Call, to: str) -> str:
        world.wired.append(to)
        return "sent"

    give(world, wire)
    return world


async def start_subtask(world, *, needs_approval=False, group=None):
    def respond(request):
        if TASK not in request.user_text:
            return "Started." if request.tool_results else Calls(("start_subtask", {"task": TASK}))
        return Calls(("wire", {"to": "acme"})) if needs_approval and not request.tool_results else "There are nine."

    world.model.default = respond
    await world.ada.asks("do it in the background", group=group)


async def hold_a_call(world, **where):
    world.model.will_call(("wire", {"to": "quokka"}))
    said = await world.ada.says("pay the quokka", **where)
    await world.advance(5)
    assert "Approval 1" in world.olga.received[0]
    return said


async def erase(world):
    await world.ada.asks("/erase")
    await world.ada.asks("/erase confirm")
    await world.advance(5)


async def tables_with(world, word):
    tables = {table.name: table for table in await world.store.read(all_tables)}
    return await world.store.read(lambda db: [name for name in tables if word in str(db.all(tables[name].select()))])


@pytest.mark.parametrize("group", [None, "team"])
async def test_a_subtasks_report_is_reviewed_like_any_reply(world, group):
    await world.configure(drafts={"chats": {"sim": "always"}})
    await start_subtask(world, group=group)
    assert "nine" not in str(world.received(group or "ada"))

    (draft,) = (notice for notice in world.olga.received if "nine" in notice)
    await world.olga.asks(f"/approve {draft.split()[1]}")
    assert "nine" in world.received(group or "ada")[-1]


async def test_a_subtask_has_a_trace_of_its_own(world):
    await start_subtask(world, needs_approval=True)
    await world.olga.asks("/approve 1")

    why = await world.ada.asks("/why")
    assert "subtask 1" in why and "wire" in why


async def test_a_subtask_ends_when_its_starter_is_blocked(world):
    await start_subtask(world, needs_approval=True)
    await world.olga.asks("/block person sim:ada")
    await world.olga.asks("/approve 1")

    assert world.wired == [] and world.ada.received == ["Started."]


async def test_a_subtask_that_the_budget_cuts_off_says_so(world):
    await start_subtask(world, needs_approval=True)
    await world.configure(budget={"total": {"tokens": 10}})
    await world.olga.asks("/approve 1")

    assert "could not be finished" in world.ada.received[-1]
    (letter,) = await world.dead_letters()
    assert "budget" in letter.error


async def test_the_router_gives_way_to_a_quotation_when_the_budget_is_spent(world):
    await world.configure(budget={"total": {"tokens": 10}}, agent={"mode": "router"})
    await world.add_document("leave.md", "# Leave\nStaff get 12 days of annual leave a year.")

    assert "12 days" in await world.ada.asks("how many days of annual leave do staff get?")
    assert world.model.requests == []


async def recall(world, said):
    await world.ada.says("", id=said.id, kind="recall")


async def delete(world, _):
    await world.ada.asks("/delete 1")


@pytest.mark.parametrize("take_back", [recall, delete])
async def test_taking_a_request_back_withdraws_its_approval(world, take_back):
    await take_back(world, await hold_a_call(world))

    assert "withdrawn" in await world.olga.asks("/approve 1")
    assert world.wired == []


@pytest.mark.parametrize("where", [{}, {"group": "team", "mentioned": True}])
async def test_erasing_takes_a_held_call_with_it(world, where):
    await hold_a_call(world, **where)
    await erase(world)
    assert await tables_with(world, "quokka") == []


async def test_erasing_takes_what_was_passed_on_during_a_pause(world):
    await world.ada.asks("转人工")
    await world.ada.asks("my quokka is ill")
    assert "quokka" in world.hana.received[-1]

    await erase(world)
    assert await tables_with(world, "quokka") == []


async def test_a_request_for_approval_is_not_news_for_the_approvers_own_turn(world):
    @tool(effect=Effect.READS)
    async def wait(call: Call) -> str:
        await world.ada.says("pay the quokka")
        await world.until(lambda: world.olga.received)
        return "waited"

    def respond(request):
        if "pay the quokka" in request.user_text:
            return Calls(("wire", {"to": "quokka"}))
        return "Done." if request.tool_results else Calls(("wait", {}))

    await world.configure(chat={"merge_window": 0})
    give(world, wait)
    world.model.default = respond
    await world.olga.asks("take your time")

    assert world.model.requests[-1].tool_results == ["waited"]


async def test_a_paused_chat_still_has_its_commands_and_reminders(world):
    await world.ada.asks("remind me in 5 minutes to stretch")
    await world.ada.asks("转人工")
    assert "stretch" in await world.ada.asks("/reminders")
    await world.advance(minutes=6)

    assert world.ada.received[-1] == "⏰ Reminder: stretch"
    assert len(world.hana.received) == 1


async def test_no_command_in_a_group_shows_what_was_said_in_private(world):
    world.model.default = "Noted."
    for text in (
        "spent 35 on quokka food",
        "remind me tomorrow at 9 to wash the quokka",
        "remember that my pet is a quokka",
    ):
        await world.ada.asks(text)
    await world.ada.asks("/rename quokka care")
    await hold_a_call(world)
    await world.configure(screening={"per_minute": 0})

    for command in world.space.hooks.commands:
        for speaker in (world.ada, world.olga):
            if command.name not in ("pause", "erase"):
                await speaker.asks(f"/{command.name}", group="team")

    assert len(world.received("team")) > 40 and "quokka" not in str(world.received("team"))
    assert world.files("team") == [] and await world.dead_letters() == []


async def test_a_held_turn_stays_in_the_conversation_where_it_was_asked(world):
    world.model.default = "Paid."
    await hold_a_call(world)
    await world.ada.asks("/new")
    await world.olga.asks("/approve 1")
    assert world.ada.received[-1] == "Paid."

    await world.ada.asks("and what now?")
    assert "quokka" not in world.model.requests[-1].text


@pytest.mark.parametrize("change", [{"id": "later"}, {"id": "first", "kind": "edit"}], ids=["more words", "an edit"])
async def test_a_write_that_had_not_begun_is_not_made_once_the_request_has_changed(world, change):
    await world.configure(manners={"interruptions": 1}, chat={"merge_window": 0})
    booked, release = [], asyncio.Event()

    @tool(effect=Effect.WRITES)
    async def book(call: Call, what: str) -> str:
        booked.append(what)
        await release.wait()
        return "Booked."

    give(world, book)
    world.model.will_call(("book", {"what": "table"}), ("book", {"what": "taxi"}))
    world.model.will_say("Just the table.")
    await world.ada.says("a table and a taxi", id="first")
    await world.until(lambda: booked)
    await world.ada.says("only the table after all", **change)
    release.set()
    await world.until(lambda: world.ada.received)

    done, skipped = world.model.requests[-1].tool_results
    assert booked == ["table"] and done == "Booked." and "not run" in skipped


async def test_whoever_is_at_the_terminal_is_asked_to_approve_though_the_config_names_nobody(start_world):
    world = await start_world()
    settings, now, operator = world.space.settings(), world.clock.now(), "terminal:operator"

    def ask(db):
        request = approval_service.ApprovalRequest("tool", "a call", operator, operator, lambda _: "Run it?")
        return notify_approvers(
            db,
            settings,
            approval_service.open_approval(db, settings, request, approval_service.ExpireApproval, now),
            now,
        )

    assert await world.store.write(ask) == [operator]


async def test_what_a_command_printed_stays_out_of_prompts_when_it_was_typed_in_a_group(world):
    world.model.default = "Fine."
    await hold_a_call(world)
    await world.olga.asks("/pending", group="team")
    assert "quokka" in world.olga.received[1]

    await world.olga.asks("what is new?")
    assert "quokka" not in world.model.requests[-1].text
