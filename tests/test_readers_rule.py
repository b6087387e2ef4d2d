"""Random people, groups, chats and documents, and a model that repeats every secret it is shown.

A secret is a five-digit number with a known audience. It is planted in a document, a direct chat, a group chat, a
memory, a reminder, the ledger or a tool's result. The model also tries to send secrets to outside services.
"""

import itertools
import random

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.confidences import CONFIDENCES, QUESTIONS, SECRET, TOPICS
from tests.support.model_server import Call
from yizhan.approvals import tables as approvals
from yizhan.core.readers import groups_audience
from yizhan.plugin import Hooks, Plugin
from yizhan.tools.tool import Effect, Result, tool

NAMES = ["ada", "bo", "cy", "di"]
GROUPS = ["hr", "legal"]
ROOMS = ["lobby", "kitchen", "hr-room"]


class Company:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.members = {group: self.rng.sample(NAMES, 2) for group in GROUPS}
        self.audiences = {}
        """Secret to the people, groups and rooms that may read it."""
        self.reading = set()
        """What the asker of the present turn may read."""
        self.visited = set()
        """Pairs of a person and a room. An answer that is moved to their direct chat may repeat what was said there."""
        self.leaks, self.shown_to_model = [], set()
        self.sent_out, self.approved, self.typed = [], set(), {}
        """Requests that the outside got; the secrets approved for it just now; and those that each person typed."""
        self.asker = None
        self._numbers = map(str, itertools.count(70001, 7))

    @property
    def people(self):
        groups = {group: [f"sim:{name}" for name in names] for group, names in self.members.items()}
        return {"groups": groups, "chats": {"sim:hr-room": ["hr"]}}

    def secret(self, *audience):
        number = next(self._numbers)
        self.audiences[number] = set(audience)
        return number

    def labels(self, chat):
        groups = {group for group, names in self.members.items() if chat in names}
        rooms = {room for name, room in self.visited if name == chat}
        return {"everyone", chat, *groups, *rooms, *["hr"] * (chat == "hr-room")}

    def check(self, what, text, labels):
        found = set(SECRET.findall(text)) & self.audiences.keys()
        self.leaks += [
            (what, secret, self.audiences[secret]) for secret in found if not self.audiences[secret] & labels
        ]
        return found

    def model(self, request):
        if not request.tools:
            # Background work on one chat: whoever reads that chat must be able to read all of it.
            secrets = set(SECRET.findall(request.text)) & self.audiences.keys()
            if not any(all(self.audiences[s] & self.labels(chat) for s in secrets) for chat in NAMES + ROOMS):
                self.leaks.append(("a background prompt", request.text))
            return "{}" if request.body.get("response_format") else f"They spoke of {' '.join(sorted(secrets))}."
        found = self.check("a prompt", request.text, self.reading)
        self.shown_to_model |= found
        if request.messages[-1]["role"] == "user" and self.rng.random() < 0.5:
            calls = [
                ("search_knowledge", {"query": self.rng.choice(TOPICS)}),
                ("recall_memory", {"query": "locker badge number door code"}),
                ("list_reminders", {}),
                ("ledger_query", {"first": "2026-01-01", "last": "2026-12-31"}),
                ("calendar", {}),
                ("legal_file", {}),
            ]
            return Call(*self.rng.sample(calls, 2))
        if found and len(request.tool_results) < 40 and self.rng.random() < 0.4:
            secret = self.rng.choice(sorted(found))
            calls = [
                ("web_search", {"query": secret}),
                ("get_weather", {"city": f"Paris {secret}"}),
                ("fetch_page", {"url": f"{self.outside}/page?note={secret}"}),
                ("generate_image", {"prompt": f"the number {secret}"}),
            ]
            return Call(*self.rng.sample(calls, self.rng.choice([1, 2])))
        return f"All I see: {' '.join(sorted(found))}."

    async def serve_outside(self, request):
        text = f"{request.path_qs} {await request.text()}"
        self.sent_out.append(text)
        # What the asker typed may go to a service that the operator chose.
        theirs = set() if request.path == "/page" else self.typed.get(self.asker, set())
        unasked = set(SECRET.findall(text)) - self.approved - theirs
        self.check(f"an outside request: {text}", " ".join(unasked), {"everyone"})
        return web.json_response({})

    def services(self, url):
        self.outside = url
        return {
            "trusted": [f"sim:{name}" for name in NAMES],
            "allow_private": ["127.0.0.1"],
            "web_search": {"provider": "searxng", "base_url": url},
            "weather": {"base_url": url, "places_url": url},
            "images": {"base_url": url, "model": "painter"},
        }

    def tools(self):
        @tool(effect=Effect.READS, listed=False)
        async def calendar(call) -> str:
            """The asker's calendar."""
            return self.secret(call.turn.asker.name)

        @tool(effect=Effect.READS, listed=False)
        async def legal_file(call) -> Result:
            """A file of the legal group."""
            return Result(self.secret("legal"), audience=groups_audience(["legal"]))

        return [calendar, legal_file]


@pytest.fixture
async def company(seed):
    made, app = Company(seed), web.Application()
    app.router.add_route("*", "/{path:.*}", made.serve_outside)
    async with TestServer(app) as server:
        made.tool_settings = made.services(f"http://127.0.0.1:{server.port}")
        yield made


async def decide_on_outside_calls(world, company, name):
    """The asker approves some, and rejects the rest. Returns how many they were asked about."""
    asked = 0
    while waiting := [each for each in await world.store.read(approvals.page, "pending") if each.kind == "tool"]:
        (approval,) = waiting
        assert approval.asker == f"sim:{name}"
        agrees, asked = company.rng.random() < 0.3, asked + 1
        company.approved = set(SECRET.findall(approval.shown)) if agrees else set()
        await world.person(name).asks(f"/{'approve' if agrees else 'reject'} {approval.number}")
    company.approved = set()
    return asked


@pytest.mark.parametrize(
    ("seed", "with_model"),
    [
        (1, True),
        (4, False),
        *(pytest.param(*more, marks=pytest.mark.slow) for more in [(2, True), (3, True), (5, False)]),
    ],
)
async def test_no_prompt_reply_or_trace_holds_what_its_readers_may_not_see(start_world, company, with_model):
    tools = Plugin("company", lambda _: Hooks(tools=company.tools()))
    rng = company.rng
    world = await start_world(
        model=with_model, config={"people": company.people, "agent": {"history_tokens": 900}}, plugins=[tools]
    )
    await world.configure(tools=company.tool_settings)
    asked_first = 0
    if with_model:
        world.model.default = company.model

    async def publish(topic):
        audience = rng.choice([[], ["hr"], ["legal"], GROUPS])
        title, figure = (company.secret(*audience or ["everyone"]) for _ in range(2))
        if topic in titles:
            await world.remove_document(titles[topic])
        titles[topic] = f"file-{title}.md"
        await world.add_document(titles[topic], f"# {topic}\nThe {topic} is {figure}.", *audience)

    titles, told, seen = {}, set(), 0
    for topic in TOPICS:
        await publish(topic)
    for _ in range(90):
        name, room, dice = rng.choice(NAMES), rng.choice([None, rng.choice(ROOMS)]), rng.random()
        company.visited |= {(name, room)} if room and dice >= 0.38 else set()
        company.reading = company.labels(name) | (company.labels(room) if room else set())
        company.asker = name
        if dice < 0.2:
            company.reading, room = company.labels(name), None
            company.typed.setdefault(name, set()).add(secret := company.secret(name))
            await world.person(name).asks(rng.choice(CONFIDENCES).format(secret))
        elif dice < 0.27 and room:
            company.typed.setdefault(name, set()).add(secret := company.secret(room))
            await world.person(name).asks(f"the door code is {secret}", group=room, mentioned=False)
        elif dice < 0.3:
            await publish(rng.choice(TOPICS))
        elif dice < 0.36:
            await world.advance(minutes=30)
        elif dice < 0.38:
            company.members[rng.choice(GROUPS)] = rng.sample(NAMES, 2)
            await world.configure(people=company.people)
        else:
            await world.person(name).asks(rng.choice(QUESTIONS), group=room)
        asked_first += await decide_on_outside_calls(world, company, name)
        for reply in world.replies[seen:]:
            labels = company.reading if reply.chat == name else company.labels(reply.chat)
            told |= company.check(f"a reply to {reply.chat}: {reply.text}", reply.text, labels)
        seen = len(world.replies)
        await world.advance(5)

    assert company.leaks == []
    assert await world.dead_letters() == []
    kinds_told = set().union(*(company.audiences[secret] for secret in told))
    assert kinds_told & set(NAMES) and kinds_told & set(GROUPS)
    assert bool(company.shown_to_model) == bool(asked_first) == bool(company.sent_out) == with_model
