"""A conversation on a scratch copy, as any sender or group. Nothing is sent or kept."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from yizhan.config.settings import BUILT_IN_CHANNELS, SIM_CHANNEL
from yizhan.core.errors import Problem
from yizhan.core.events import Event
from yizhan.core.language import Language, Phrase
from yizhan.core.readers import OPERATOR
from yizhan.pipeline.why import explain
from yizhan.plugin_system.manifest import Page
from yizhan.web.request_context import Owner, RequestContext, unaudited
from yizhan.web.trials import SimulatedReply, SimulatedTurn, Simulation, Simulator

LONGEST_WAIT = 7 * 86400

router = APIRouter(prefix="/api/simulator", tags=["simulator"])

PAGE = Page(
    "simulator",
    title=Phrase("Simulator"),
    role="owner",
    group="quality",
    order=60,
)


class SimulatedMessage(BaseModel):
    sender: str = Field(max_length=200, pattern=r"\S", description="An identity such as tg:42, or any name.")
    text: str = Field(max_length=20_000, pattern=r"\S")
    group: str = Field("", max_length=200, description="A group on the sender's channel. Empty is their direct chat.")
    mention: bool = False
    language: Language = Field("en", description="Of the trace.")


class Wait(BaseModel):
    seconds: int = Field(ge=1, le=LONGEST_WAIT)


@router.get("")
async def read_simulation(ctx: Owner) -> list[SimulatedTurn]:
    """The last 200 turns of the caller's own simulation, oldest first."""
    simulator = ctx.host.simulators.get((ctx.caller.account.name, ctx.space.name))
    return simulator.turns if simulator else []


@router.post("/messages")
@unaudited
async def simulate_message(ctx: Owner, said: SimulatedMessage) -> SimulatedTurn:
    """The first one copies the space, as does the first after a change to its set-up. Models are really called."""
    channel, sender = _sender(ctx, said.sender.strip())
    group, simulator = said.group.strip().removeprefix(f"{channel}:"), _simulator(ctx)
    if group == sender:
        raise Problem("The group has the sender's own id.", next_step="Leave it empty for their direct chat.")
    async with simulator.in_use() as simulation:
        at, key, store = simulation.clock.now(), simulation.new_id(), simulation.space.store
        name = sender if channel == SIM_CHANNEL else ""
        event = Event(key, sender, said.text, group or None, sender_name=name, mentioned=said.mention and bool(group))
        trace = await simulation.play(event, channel)
        lines = await store.read(explain, trace, OPERATOR, said.language) if trace else []
        who, chat, verdict = f"{channel}:{sender}", f"{channel}:{event.chat}", trace.verdict if trace else None
        return simulator.keep(SimulatedTurn(at, _replies(simulation), who, chat, said.text, verdict, lines))


@router.post("/time")
@unaudited
async def simulate_waiting(ctx: Owner, wait: Wait) -> SimulatedTurn:
    """Moves the virtual clock on, running whatever falls due."""
    simulator = _simulator(ctx)
    async with simulator.in_use() as simulation:
        await simulation.move_to(simulation.clock.now() + wait.seconds)
        return simulator.keep(SimulatedTurn(simulation.clock.now(), _replies(simulation)))


@router.delete("", status_code=204)
@unaudited
async def end_simulation(ctx: Owner) -> None:
    """Throws the scratch copy away."""
    ctx.host.simulators.drop((ctx.caller.account.name, ctx.space.name))


def _simulator(ctx: RequestContext) -> Simulator:
    host, key = ctx.host, (ctx.caller.account.name, ctx.space.name)
    new = Simulator(lambda: host.simulate(ctx.space.name, ctx.now, None), lambda: host.setup_version(ctx.space.name))
    return host.simulators.get(key) or host.simulators.put(key, new, ctx.space.store.signals)


def _sender(ctx: RequestContext, typed: str) -> tuple[str, str]:
    if ":" not in typed:
        return SIM_CHANNEL, typed
    channel, _, sender = typed.partition(":")
    configured = (each.id for each in ctx.space.settings().channels if each.space == ctx.space.name)
    if channel not in (known := [*configured, *BUILT_IN_CHANNELS]) or not sender:
        raise Problem(
            "{typed!r} is nobody on a channel of this space.",
            next_step="Write any name, or <channel id>:<user id> with one of: {known}.",
            typed=typed,
            known=", ".join(known),
        )
    return channel, sender


def _replies(simulation: Simulation) -> list[SimulatedReply]:
    return [SimulatedReply(sent.chat, sent.text, sent.at) for sent in simulation.take_sent()]
