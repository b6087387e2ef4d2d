import pytest

from yizhan.core.channel import Limits, SendLater, Undeliverable
from yizhan.jobs import work
from yizhan.pipeline import outbox
from yizhan.pipeline.turn_pipeline import TurnPipeline


class Platform:
    """Refuses as it is told to, and notes when it was asked."""

    def __init__(self, world, **limits):
        self.limits, self.clock = Limits(**{"max_length": 100} | limits), world.clock
        self.errors, self.taken, self.tried = [], [], []
        world.runtime.channels.attach("sim", self)

    async def send(self, reply):
        self.tried.append((self.clock.now(), reply.key))
        if self.errors and (error := self.errors.pop(0)):
            raise error
        self.taken.append(reply.file or reply.text)


async def post(world, *texts):
    for text in texts:
        await world.store.write(outbox.post, "sim:ada", text, world.clock.now(), cause=text)


async def test_a_rate_limit_is_waited_out_in_order_and_unmarked(world):
    platform, began = Platform(world), world.clock.now()
    platform.errors = [SendLater("Slow down.", after=8)]
    await post(world, "one", "two")
    await world.advance(60)
    assert platform.taken == ["one", "two"]
    assert [at - began for at, _ in platform.tried] == [0, 8, 8]


@pytest.mark.parametrize("takes_files", [True, False])
async def test_a_very_long_reply_is_a_file_or_says_that_it_is_cut(world, takes_files):
    platform = Platform(world, max_length=4096, files=frozenset(["file"] * takes_files))
    text = "All work and no play. " * 20_000
    await world.store.write(outbox.post, "sim:ada", text, world.clock.now(), cause="long")
    await world.advance(60)
    first, *rest = platform.taken
    assert "440,000 characters" in first
    if takes_files:
        assert [(file.name, file.data) for file in rest] == [("reply.md", text.encode())]
    else:
        assert "in parts" in first and len(rest) < 7


async def test_a_long_reply_resumes_at_the_part_that_failed(world):
    platform, words = Platform(world), [f"word{n}" for n in range(40)]
    platform.errors = [None, SendLater("Busy.")]
    await post(world, " ".join(words))
    await world.advance(60)
    assert " ".join(platform.taken).split() == words


@pytest.mark.parametrize(("idempotent", "seen"), [(False, "(possible repeat)\n\nhello there"), (True, "hello there")])
async def test_an_unknown_outcome_is_marked_unless_the_platform_drops_repeats(world, idempotent, seen):
    platform = Platform(world, idempotent=idempotent)
    platform.errors = [TimeoutError(), SendLater("Busy.")]
    await post(world, "hello there")
    await world.advance(60)
    assert platform.taken == [seen]
    assert len({key for _, key in platform.tried}) == 1


async def test_an_old_reply_expires_where_the_operator_sees_it_and_can_be_replayed(world):
    await post(world, "from yesterday")
    await world.restart(down_for=15 * 3600)
    await world.advance(60)
    (letter,) = await world.dead_letters()
    assert world.ada.received == [] and "expired unsent after 15.0 hours" in letter.error

    await world.store.write(work.replay, letter.id, world.clock.now())
    await world.settle()
    assert world.ada.received == ["from yesterday"]


async def test_a_refused_private_answer_tells_the_group_only_to_message_first(start_world):
    world = await start_world(config={"people": {"groups": {"hr": ["sim:hana"]}}})
    await world.add_document("pay.md", "# Pay\nThe salary ceiling for engineers is 48500.", "hr")
    platform = Platform(world, max_length=4000)
    platform.errors = [Undeliverable("They never started the bot.")]
    await world.hana.asks("what is the salary ceiling for engineers?", group="all")
    assert platform.taken == ["hana, please message me first, and I will answer there."]


async def test_a_turn_that_keeps_failing_is_set_aside_and_answered_on_replay(world, monkeypatch):
    await world.add_document("leave.md", "# Leave\nStaff get 12 days of annual leave.")
    with monkeypatch.context() as patch:
        patch.setattr(TurnPipeline, "_look_up", None)
        assert "Something went wrong" in await world.ada.asks("how much annual leave do staff get?")
    assert "/why" in await world.ada.asks("/help")

    (letter,) = await world.dead_letters()
    await world.store.write(work.replay, letter.id, world.clock.now())
    await world.settle()
    assert "12 days" in world.ada.received[-1]


async def test_a_repeat_is_marked_once_the_platform_has_forgotten_the_key(world):
    platform = Platform(world, idempotent=True)
    platform.errors = [TimeoutError(), SendLater("Busy.", after=7200)]
    await post(world, "hello there")
    await world.advance(hours=3)
    assert platform.taken == ["(possible repeat)\n\nhello there"]
