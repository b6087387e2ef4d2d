"""A strict provider accepts every prompt, however it was trimmed or summarised."""

from itertools import chain, pairwise

import aiohttp
from hypothesis import given
from hypothesis import strategies as st

from tests.support.model_server import ModelServer, Request, fault_in
from yizhan.agent.prompt import END_OF_CONTEXT, Prompt, tokens_in
from yizhan.core.sources import Provenance
from yizhan.pipeline.tables.exchanges import Exchange

QUESTION = "Which of the twenty is best?"
SMALLEST_PROMPT = 300
"""Tokens. The question and the start of each result of the last round are kept at any size."""


def tool_round(number):
    ids = [f"call{number}_{n}" for n in range(1 + number % 3)]
    calls = [{"id": id_, "type": "function", "function": {"name": "look", "arguments": "{}"}} for id_ in ids]
    results = [{"role": "tool", "tool_call_id": id_, "content": "found " * 12} for id_ in ids]
    return [{"role": "assistant", "content": None, "tool_calls": calls}, *results]


async def test_trimming_at_every_size_keeps_calls_with_their_results_and_keeps_the_question():
    said = [{"role": "user", "content": "Earlier."}, *tool_round(98), {"role": "assistant", "content": "Done."}]
    past = [Exchange(1, 2, said, tokens_in(said), {}, Provenance())]
    question = {"role": "user", "content": f"{'a source ' * 40}\n\n{QUESTION}"}
    prompt, rounds = Prompt({"role": "system", "content": "Help."}, past, question), list(map(tool_round, range(20)))
    whole = tokens_in(prompt.fit(rounds, 10**6))
    fitted = {budget: prompt.fit(rounds, budget) for budget in range(whole + 2)}

    async with ModelServer(default="ok") as server, aiohttp.ClientSession() as http:
        for messages in {str(messages): messages for messages in fitted.values()}.values():
            await http.post(f"{server.url}/chat/completions", json={"model": "m", "messages": messages})

    assert server.rejections == [] and len(server.requests) > 20
    assert all(QUESTION in request.text for request in server.requests)
    assert all(tokens_in(messages) <= budget for budget, messages in fitted.items() if budget > 200)


words = st.builds(str.__mul__, st.sampled_from(["a ", "年假", "😀", "\n\nx"]), st.integers(1, 300))
results_of_rounds = st.lists(st.lists(words, min_size=1, max_size=3), max_size=4)


def rounds_with(results, name):
    rounds = []
    for number, texts in enumerate(results):
        by_id = {f"{name}_{number}_{n}": text for n, text in enumerate(texts)}
        calls = [{"id": id_, "type": "function", "function": {"name": "look", "arguments": "{}"}} for id_ in by_id]
        answers = [{"role": "tool", "tool_call_id": id_, "content": text} for id_, text in by_id.items()]
        rounds.append([{"role": "assistant", "content": None, "tool_calls": calls}, *answers])
    return rounds


@given(st.lists(st.tuples(words, results_of_rounds), max_size=4), words, results_of_rounds, st.floats(0, 1.1))
def test_any_history_trimmed_to_any_size_is_well_formed_and_loses_only_its_oldest(earlier, source, results, share):
    past = []
    for n, (text, its_results) in enumerate(earlier):
        said = [{"role": "user", "content": f"{n} {text}"}, *chain(*rounds_with(its_results, f"past{n}"))]
        said.append({"role": "assistant", "content": "Done."})
        past.append(Exchange(n, n, said, tokens_in(said), {}, Provenance()))
    system, rounds = {"role": "system", "content": "Help."}, rounds_with(results, "now")
    question = {"role": "user", "content": f"{source.replace(END_OF_CONTEXT, '')}{END_OF_CONTEXT}{QUESTION}"}
    whole = [system, *chain(*(each.messages for each in past)), question, *chain(*rounds)]
    budget = int(tokens_in(whole) * share)

    fitted = Prompt(system, past, question).fit(rounds, budget)

    assert fault_in(Request({"model": "m", "messages": fitted}, None)) is None
    (asked,) = (place for place, message in enumerate(fitted) if str(message["content"]).endswith(QUESTION))
    assert fitted[0] == system
    assert fitted[1:asked] in [list(chain(*(each.messages for each in past[n:]))) for n in range(len(past) + 1)]
    assert not rounds or rounds[-1][0] in fitted
    assert tokens_in(fitted) <= max(budget, SMALLEST_PROMPT)
    assert fitted == whole or budget < tokens_in(whole)


async def test_the_prompt_only_grows_at_its_end_until_it_is_summarised(start_world):
    world = await start_world(model=True, config={"agent": {"history_tokens": 600}})
    await world.add_document("leave.md", "# Leave\nStaff get 12 days of annual leave a year.")
    world.model.default = lambda request: "They asked about leave." if "Summarise" in request.text else "Twelve [S1]."
    for n in range(30):
        if n % 4 == 0:
            world.model.will_call(("search_knowledge", {"query": "annual leave"}))
        await world.ada.asks(f"how many days of annual leave in year {n}?")
        await world.advance(20)

    turns = [request for request in world.model.requests if request.tools]
    summaries = len(world.model.requests) - len(turns)
    changed = [b for a, b in pairwise(turns) if b.messages[: len(a.messages)] != a.messages]
    assert 1 <= len(changed) <= summaries <= 8
    assert all("They asked about leave." in request.text for request in changed)
    assert all(request.text.count("12 days") == 1 for request in turns)
    assert world.model.rejections == []


async def test_a_provider_with_a_smaller_window_than_configured_still_answers(start_world):
    world = await start_world(model=True)
    world.model.default, world.model.context_limit = "Yes.", 500
    for n in range(6):
        assert await world.ada.asks(f"question {n} " + "and more " * 30) == "Yes."
    assert world.model.rejections
