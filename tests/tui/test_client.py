import asyncio
from contextlib import asynccontextmanager

from tests.support.model_server import Call
from yizhan.cli.tui import open_client


class Driver:
    def __init__(self, client, pilot):
        self.client, self.pilot = client, pilot

    def shown(self, selector):
        """The text as it is drawn."""
        region = self.client.query_one(selector).region
        strips = self.client.screen._compositor.render_strips()[region.y : region.bottom]
        return "\n".join(strip.crop(region.x, region.right).text for strip in strips)

    async def sees(self, text, selector="#thread"):
        for _ in range(150):
            if text in self.shown(selector):
                return
            await asyncio.sleep(0.2)
        raise AssertionError(f"{text!r} is not in:\n{self.shown(selector)}")

    async def types(self, text):
        self.client.query_one("#line").value = text
        await self.pilot.press("enter")


@asynccontextmanager
async def driving(world):
    async with open_client(world.runtime, "main") as client, client.run_test(size=(120, 40)) as pilot:
        yield Driver(client, pilot)


async def test_conversations_are_started_branched_and_gone_back_to(start_world):
    reply = "**Guest-5G** [red]x\x1b[2J &#27;"
    world = await start_world(config={"rules": [{"match": "contains", "pattern": "wifi", "reply": reply}]})
    async with driving(world) as screen:
        await screen.types("what is the wifi [b]key[/b]")
        await screen.sees("Guest-5G")
        assert "what is the wifi [b]key[/b]" in screen.shown("#thread") and "[red]x" in screen.shown("#thread")
        assert "\x1b" not in screen.shown("#thread")

        await screen.pilot.press("ctrl+b")
        await screen.sees("branch of 1", "#conversations")
        await screen.sees("Guest-5G")

        await screen.pilot.press("ctrl+n")
        await screen.sees("number 3")
        assert "Guest-5G" not in screen.shown("#thread")

        await screen.sees("3 New conversation", "#conversations")
        screen.client.query_one("#conversations").focus()
        await screen.pilot.press("end", "enter")
        await screen.sees("Back in conversation 1")
        assert "Guest-5G" in screen.shown("#thread")


async def test_a_tool_waits_for_the_approve_button_and_then_shows_as_done(start_world):
    world = await start_world(
        model=True, config={"tools": {"ask_first": ["write_file"]}, "people": {"owners": ["terminal:operator"]}}
    )
    world.model.will(Call(("write_file", {"path": "plan.txt", "text": "Ship on Friday"})))
    world.model.will_say("I have saved the plan.")
    async with driving(world) as screen:
        await screen.types("please keep my plan in a file")
        await screen.sees("write_file", "#approval")
        assert list(world.home.path.rglob("plan.txt")) == []

        await screen.pilot.click("#approve")

        await screen.sees("I have saved the plan.")
        await screen.sees("✓ write_file", "#tools")
        assert screen.shown("#approval") == "" and len(list(world.home.path.rglob("plan.txt"))) == 1


async def test_an_answer_shows_as_it_is_written_and_escape_stops_it(start_world):
    world = await start_world(model=True)

    async def stalling(request, on_text):
        on_text("Once upon a time")
        await asyncio.Event().wait()

    world.runtime.pool.complete = stalling
    async with driving(world) as screen:
        await screen.types("tell me a long story")
        await screen.sees("Once upon a time")

        await screen.pilot.press("escape")

        await screen.sees("Stopped")
        assert "Once upon a time" not in screen.shown("#thread")
