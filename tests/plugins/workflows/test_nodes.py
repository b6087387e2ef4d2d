import pytest

from tests.support.graphs import PEOPLE, end, graph, node, run, start, steer, summary
from yizhan.core.errors import Problem
from yizhan.core.readers import OPERATOR
from yizhan.plugins.workflows import service as runs
from yizhan.plugins.workflows import templates, views
from yizhan.plugins.workflows.templates import Templates

COMPARISONS = [
    ("10", ">", 9, True),
    ("10", "<", "9", False),
    ("2026-03-02", "<=", "2026-11-01", True),
    ("１２", ">=", 12, True),
    ("1.0", "==", 1, True),
    (True, "==", "True", True),
    ("12345678901234567890", "!=", "12345678901234567891", True),
    ("tea pot", "contains", "pot", True),
    (["teapot"], "not_contains", "pot", True),
    ("abc", "startswith", "b", False),
    ("abc", "endswith", "c", True),
    ([], "is_empty", None, True),
    (0, "not_empty", None, True),
    ("no. 42", "regex_match", r"\d+$", True),
    ("a" * 5000 + "!", "regex_match", "^(a+)+$", False),
]


async def test_comparisons(world):
    nodes = [node(n, "if_else_router", var_a=a, operator=op, var_b=b) for n, (a, op, b, _) in enumerate(COMPARISONS)]
    edges = [f"{n}.True -> end.{n}" for n in range(len(nodes))]
    ended = await run(world, graph([*nodes, end(*range(len(nodes)))], edges))
    assert ended["outputs"] == {str(n): a for n, (a, _, _, holds) in enumerate(COMPARISONS) if holds}

    unclear = await run(world, graph([node("if", "if_else_router", var_a="1,500", operator=">", var_b=200)]))
    assert "only one is a number" in unclear["error"]


async def test_json_is_built_taken_apart_and_switched_on(world):
    written = graph(
        [
            node("in", "task_input", global_vars=[{"name": "order", "type": "object"}]),
            node("parts", "json_extractor", extract_keys=["kind", "items.1.name", "absent"]),
            node("kind", "switch_router", cases=[{"name": "hot", "value": "tea"}, {"name": "cold", "value": "ice"}]),
            node("json", "json_builder", kv_pairs=["second", {"name": "shop", "value": "驿站"}]),
            end("hot", "cold", "other", "absent", "json"),
        ],
        [
            *("in.order -> parts.data", "parts.kind -> kind.match_value", "parts.items.1.name -> json.second"),
            *("kind.hot -> end.hot", "kind.cold -> end.cold", "kind.default -> end.other"),
            *("parts.absent -> end.absent", "json -> end.json"),
        ],
    )
    ended = await run(world, written, {"order": '{"kind": "tea", "items": [{}, {"name": "cup"}]}'})
    assert ended["outputs"] == {"hot": "tea", "json": '{"second": "cup", "shop": "驿站"}'}
    assert (await run(world, written, {"order": {"kind": "soup"}}))["outputs"] == {"other": "soup"}


async def test_a_page_keeps_text_as_text_and_goes_through_the_workspace(office):
    written = graph(
        [
            node("page", "html_viewer", title="<i>", content="# Hi\n<script>x</script> [a](javascript:x)"),
            node("write", "file_writer", file_path="out/page.html"),
            node("read", "text_file_reader"),
            node("send", "send_message", text="*Here*"),
            end("path", "html"),
        ],
        [
            *("page -> write.content", "write -> read.file_path", "write -> send.files"),
            *("write -> end.path", "read -> end.html"),
        ],
    )
    outputs = (await run(office, written))["outputs"]
    assert outputs["path"] == "/workspace/out/page.html"
    assert "<h1>Hi</h1>" in outputs["html"]
    assert not any(live in outputs["html"] for live in ("<script", "<i>", "href"))
    assert (office.ada.received, office.files("ada")[0].data.decode()) == (["*Here*"], outputs["html"])

    assert "may not use write_file" in (await run(office, written, by="sim:bo"))["error"]
    outside = graph([node("read", "text_file_reader", file_path="../../../../config.yaml")])
    assert "not a path inside" in (await run(office, outside))["error"]


async def test_an_empty_file_reads_as_no_text(office):
    nodes = [node("write", "file_writer", file_path="e.txt"), node("read", "text_file_reader")]
    blank = node("blank", "template_renderer", template="{{ '' }}")
    edges = ["blank -> write.content", "write -> read.file_path", "read -> end.text"]
    assert (await run(office, graph([blank, *nodes, end("text")], edges)))["outputs"] == {"text": ""}


async def test_only_listed_values_are_loaded_and_they_are_never_shown(start_world):
    world = await start_world(config=PEOPLE | {"flows": {"env": {"TOKEN": "very-secret-token"}}})
    nodes = [node("env", "env_loader", exposed_keys=["TOKEN"]), node("say", "send_message"), end("token", "right")]
    nodes.append(node("same", "if_else_router", var_b="very-secret-token"))
    edges = ["env -> say.text", "env -> end.token", "env -> same.var_a", "same.True -> end.right"]

    assert (await run(world, graph(nodes, edges)))["outputs"] == {"token": "[secret]", "right": "[secret]"}
    assert world.ada.received == ["[secret]"]
    shown = await world.store.read(
        lambda db: views.values_of(db, runs.find(db, 1), "env", OPERATOR, world.space.secrets)
    )
    assert shown == {"TOKEN": "[secret]"}
    assert (
        "PATH is not listed" in (await run(world, graph([node("env", "env_loader", exposed_keys=["PATH"])])))["error"]
    )


async def test_templates_are_bounded_and_the_next_one_still_renders(monkeypatch):
    monkeypatch.setattr(templates, "SECONDS", 0.2)
    renderer = Templates()
    refused = {
        "{{ ''.__class__.__mro__ }}": "out of a template's reach",
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}": "was stopped",
        "{% for a in range(99999) %}{{ 'x' * 999 }}{% endfor %}": "over 1,000,000 characters",
        "{{ 'x'.ljust(2 * 10**9) | length }}": "memory|was stopped",
        "{% include 'config.yaml' %}": "no loader",
    }
    for template, why in refused.items():
        with pytest.raises(Problem, match=why):
            await renderer.render(template, {})
    assert await renderer.render("{{ a }}{{ b.c }}{{ d }}", {"a": "{{ 7 * 7 }}", "d": None}) == "{{ 7 * 7 }}"
    await renderer.close()


async def test_an_agent_is_given_its_messages_and_held_to_its_files(office):
    office.model.will_say("Done.")
    office.model.will_call(("write_file", {"path": "poem.txt", "text": "Rain."}))
    office.model.will_say("Written.")
    nodes = [
        node("role", "message_card_builder", role="system", content="You are a poet."),
        node("task", "message_card_builder", content="Write a poem."),
        node("both", "appender"),
        node("poet", "agent_loop", target_files=[{"name": "poem.txt"}], tools=["write_file"]),
    ]
    edges = ["role -> both.base_list", "task -> both.append_list", "both -> poet.messages", "poet.messages -> end.all"]
    ended = await run(office, graph([*nodes, end("all")], edges))

    first, second, _ = office.model.requests
    assert "You are a poet." in first.messages[0]["content"]
    assert "do not exist: poem.txt" in second.user_text
    assert [each["content"] for each in ended["outputs"]["all"]] == ["You are a poet.", "Write a poem.", "Written."]


@pytest.mark.parametrize("kind", ["tool_call", "agent_loop"])
async def test_a_call_that_needs_approval_parks_its_node(office, kind):
    await office.configure(tools={"ask_first": ["write_file"]})
    arguments = {"path": "a.txt", "text": "abc"}
    if kind == "agent_loop":
        office.model.will_call(("write_file", arguments))
        office.model.will_say("Written.")
    config = {"messages": "Write."} if kind == "agent_loop" else {"tool": "write_file", "arguments": arguments}
    nodes = [node("act", kind, **config), node("read", "text_file_reader", file_path="a.txt"), end("text")]

    waiting = await run(office, graph(nodes, ["act -> read", "read -> end.text"]))
    assert waiting["waiting"] == [{"node": "act", "approval": 1}]
    await office.restart()
    await office.ada.asks("/approve 1")
    assert await summary(office, 1) == {"state": "completed", "outputs": {"text": "abc"}}


def passing_on_a_private_file(last, port):
    nodes = [node("write", "file_writer", file_path="pay.txt", content="Pay: 9000"), node("read", "text_file_reader")]
    return graph([*nodes, last], ["write -> read.file_path", f"read -> last.{port}"])


async def test_what_was_read_privately_reaches_only_those_who_may_see_it(office):
    await office.bo.says("hello all", group="team")
    await office.advance(10)

    await run(office, passing_on_a_private_file(node("last", "send_message"), "text"), chat="sim:team")
    assert office.ada.received == ["Pay: 9000"]
    for chat in ("sim:team", "sim:bo"):
        ended = await run(office, passing_on_a_private_file(node("last", "send_message", chat=chat), "text"))
        assert f"{chat} may not see" in ended["error"]
    ended = await run(office, passing_on_a_private_file(node("last", "send_message"), "text"), chat="sim:bo")
    assert "sim:bo may not see" in ended["error"]
    asking = node("last", "human_intervention", approvers=["finance"])
    await run(office, passing_on_a_private_file(asking, "context_data"))

    assert "9000" in office.ada.received[-1]
    assert "9000" not in str([office.received(chat) for chat in ("team", "bo", "hana")])


async def test_a_deleted_document_is_not_sent_after_a_wait(office):
    await office.add_document("leave.md", "# Leave\nStaff get 12 days of leave.")
    nodes = [node("find", "tool_call", tool="search_knowledge", arguments={"query": "leave"})]
    nodes += [node("nap", "wait", seconds=60), node("say", "send_message")]
    number = await start(office, graph(nodes, ["find.result -> nap.value", "nap -> say.text"]))
    await office.advance(61)
    assert "12 days" in office.ada.received[0]

    await office.remove_document("leave.md")
    assert "deleted" in (await steer(office, runs.resume, number, reset=["say"]))["error"]


async def test_only_the_trusted_write_to_other_chats(office):
    written = graph([node("say", "send_message", chat="sim:hana", text="Hello.")])
    assert "may not write to other chats" in (await run(office, written, by="sim:bo"))["error"]
    await run(office, written)
    assert office.hana.received == ["Hello."]


async def test_a_time_with_no_zone_is_on_the_starters_clock(world):
    ended = await run(world, graph([node("nap", "wait", until="2026-03-02 12:00")]))
    assert ended["waiting"] == [{"node": "nap", "until": world.clock.now() + 2 * 3600}]
