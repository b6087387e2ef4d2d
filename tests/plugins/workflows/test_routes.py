import json
from typing import Annotated, Literal

import aiohttp
import pytest
from pydantic import Field

from tests.support.graphs import PEOPLE, end, graph, install, node
from yizhan.plugin import Call, Effect, Hooks, Plugin, tool
from yizhan.plugins.workflows import api
from yizhan.plugins.workflows import tables as flows

pytestmark = pytest.mark.slow


async def do(site, method, path, body=None, *, status=None, **options):
    """The answer, or the refusal's words."""
    got, answer = await site.call("owner", method, f"/api/flows{path}", json=body, **options)
    assert got == status if status else got < 300, answer
    return answer["error"]["message"] if got >= 400 else answer


async def test_a_file_is_saved_only_over_what_was_opened_and_every_text_is_kept(site):
    made = await do(site, "POST", "/files", {"name": "报销", "example": "expense-report"})
    assert [each["name"] for each in await do(site, "GET", "") if not each["problem"]] == ["expense", "报销"]
    path = site.world.home.path / "flows/报销.yaml"
    path.write_bytes(f"# 手写\n{made['text']}".replace("\n", "\r\n").encode("gb18030"))

    mine = {"text": made["text"] + "# mine\n", "revision": made["revision"]}
    assert "changed since you opened" in await do(site, "PUT", "/files/报销/text", mine, status=409)
    theirs = await do(site, "GET", "/files/报销/text")
    await do(site, "PUT", "/files/报销/text", mine | {"revision": theirs["revision"]})
    assert path.read_bytes() == mine["text"].replace("\n", "\r\n").encode()

    assert "used by 报销" in await do(site, "DELETE", "/files/expense", status=400)
    for name, told in {"../x": "no spaces", "EXPENSE": "already", "list": "something else"}.items():
        assert told in await do(site, "POST", "/files/报销/rename", {"name": name}, status=400)
    await do(site, "POST", "/files/报销/rename", {"name": "claims"})
    await do(site, "DELETE", "/files/claims")
    assert [each.name for each in path.parent.iterdir()] == ["expense.yaml"]
    assert [each["flow"] for each in await do(site, "GET", "/deleted")] == ["claims"]
    kept = await do(site, "GET", "/files/claims/versions")
    texts = [((await do(site, "GET", f"/versions/{each['id']}"))["text"], each["found"]) for each in kept]
    assert texts == [(mine["text"], False), (theirs["text"], True), (made["text"], False)]


@pytest.mark.parametrize(
    ("name", "data", "told"),
    [
        ("a.pdf", b"%PDF", ".yaml, .yml or .json"),
        ("a.json", b"\xff\xfe\x00", "not readable text"),
        ("a.yaml", b"#" * (2**20 + 1), "1 MiB"),
        ("config.yaml", b"models: []", "has no nodes"),
    ],
    ids=range(4),
)
async def test_an_upload_that_is_no_workflow_is_refused(site, name, data, told):
    (form := aiohttp.FormData()).add_field("file", data, filename=name)
    assert told in await do(site, "POST", "/upload", data=form, status=400)


async def test_a_draft_with_mistakes_is_still_drawn_and_each_has_its_place(site):
    text = """
    nodes:
      - {id: a, type: wait, retries: 50, position: [.nan, 1], config: {seconds: soon, value: [.inf, "\\ud800"]}}
      - {id: b, type: send_message}
      - {id: c, type: wiat}
      - nonsense
    edges: [a.value -> b.txet, a -> nowhere, c.x -> a.value]
    """
    outline = (await do(site, "POST", "/draft?language=zh", {"file": "a.yaml", "text": text}))["outline"]
    assert [each["id"] for each in outline["nodes"]] == ["a", "b", "c"]
    assert [bool(each["ends"]) for each in outline["edges"]] == [True, False, True]
    assert {(each["node"], each["edge"], each["field"]) for each in outline["mistakes"]} == {
        *(("a", None, "retries"), ("a", None, "seconds"), ("b", None, "text"), ("c", None, "")),
        *((None, 0, ""), (None, 1, ""), (None, None, "")),
    }
    assert not any(each["message"].isascii() for each in outline["mistakes"])


@pytest.fixture
async def shop(start_site):
    done = []

    @api.node(inputs=("text",), outputs=("receipt",))
    async def print_label(
        step: api.NodeContext,
        text: api.Text,
        paper: Literal["A4", "A5"] = "A4",
        copies: Annotated[int, Field(title="How many", description="Up to 9.", le=9)] = 1,
    ) -> dict:
        """Prints a label."""
        done.append(text)
        return {"receipt": "printed"}

    @tool(effect=Effect.RISKY)
    async def refund(call: Call, amount: int) -> str:
        """Refunds."""
        done.append(amount)
        return "refunded"

    plugin = Plugin("shop", lambda _: Hooks(provides=[print_label], tools=[refund]), requires=["workflows"])
    site = await start_site(config=PEOPLE, plugins=[plugin])
    site.done = done
    return site


async def test_a_plugins_node_and_tool_get_forms_from_their_signatures(shop):
    palette = await do(shop, "GET", "/palette")
    *_, added = palette["types"]
    assert (len(palette["types"]), added["title"], added["about"]) == (22, "Print label", "Prints a label.")
    assert [(f["label"], f["kind"], f["required"], f["default"], f["choices"]) for f in added["fields"]] == [
        ("Text", "text", True, None, []),
        ("Paper", "choice", False, "A4", ["A4", "A5"]),
        ("How many", "number", False, 1, []),
    ]
    (refund,) = (each for each in palette["tools"] if each["name"] == "refund")
    assert [(each["name"], each["kind"]) for each in refund["fields"]] == [("amount", "number")]


async def test_a_trial_acts_only_where_it_is_told_to_and_still_needs_approval(shop):
    install(shop.world.home.path, "inner", graph([node("tell", "send_message", text="Hi.", chat="sim:bo")]))
    nodes = [
        node("ask", "human_intervention", approvers=["finance"]),
        node("nap", "wait", seconds=86400),
        node("label", "print_label", text="Fragile"),
        node("pay", "tool_call", tool="use_tool", arguments={"name": "refund", "arguments": {"amount": 5}}),
        node("each", "for_each", flow="inner", items=[1]),
        end("receipt"),
    ]
    draft = {"file": "new.json", "text": json.dumps(graph(nodes, ["label -> end.receipt"]))}

    async def once(number, state):
        await shop.world.until(lambda: shop.world.store.read_blocking(flows.get, number).state == state)
        return await do(shop, "GET", f"/runs/{number}")

    pretended = await once((await do(shop, "POST", "/trials", draft | {"acts": "pretend"}))["id"], "completed")
    assert "only pretended" in pretended["outputs"]["receipt"]
    number = (await do(shop, "POST", "/trials", draft))["id"]
    waits = {each["node"]["id"]: each for each in (await once(number, "waiting"))["waits"]}
    assert (sorted(waits), waits["tell"]["given"]["chat"]) == (["ask", "label", "nap", "pay", "tell"], "sim:bo")
    assert shop.done == []

    for name, choice in {"ask": "reject", "nap": "pretend", "tell": "pretend", "label": "real", "pay": "real"}.items():
        await do(shop, "POST", f"/runs/{waits[name]['run']['id']}/choice", {"node": name, "choice": choice})
    left = await once(number, "waiting")
    assert [(each["node"]["id"], bool(each["node"]["progress"]["approval"])) for each in left["waits"]] == [
        ("pay", True)
    ]
    assert (left["outputs"], shop.done) == ({"receipt": "printed"}, ["Fragile"])
    assert "not waiting" in await do(
        shop, "POST", f"/runs/{number}/choice", {"node": "pay", "choice": "real"}, status=400
    )
    assert shop.world.bo.received == shop.world.hana.received == []
