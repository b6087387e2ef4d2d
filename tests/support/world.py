"""The test kit's world, with what only Yizhan's own tests need.

world = await start_world(model=True, config={"people": {"groups": {"hr": ["sim:hana"]}}})
await world.add_document("leave.md", "# Leave\\nStaff get 12 days.")
world.model.will_say("Twelve days [S1].")
assert "Twelve" in await world.ada.asks("how much leave?")
"""

import asyncio
import json
import time

from yizhan import testing
from yizhan.app.doctor import run_checks
from yizhan.app.runtime import open_runtime
from yizhan.app.server import Server
from yizhan.channels.local import LocalChannel
from yizhan.core.events import Attachment
from yizhan.core.readers import EVERYONE, groups_audience
from yizhan.core.secrets import Secrets
from yizhan.db.tables import blobs
from yizhan.documents.formats import passages_of
from yizhan.documents.limits import ReadLimits
from yizhan.jobs.tables import jobs
from yizhan.pipeline.tables import traces
from yizhan.privacy.personal_data import PersonalDataService
from yizhan.search.tables import entries


class World(testing.World):
    def __init__(self, folder, clock, config, model=None, plugins=()):
        super().__init__(folder, clock, ({"models": [model.settings()]} if model else {}) | config, plugins)
        self.model, self.previews, self._background = model, [], []
        self.streaming = False
        """Set it, then restart, for previews."""
        self.ada, self.bo, self.hana = map(self.person, ("ada", "bo", "hana"))

    def channel(self):
        return LocalChannel(self.replies.append, self.previews.append if self.streaming else None)

    async def stop(self):
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        self._background.clear()
        await super().stop()

    async def run_in_real_time(self, roles=testing.ROLES, *other_processes):
        """Until it is stopped, jobs run by themselves as in production, which on PostgreSQL is on the engine.

        Each of the others is a list of roles, and has its own connections, as a process would.
        """
        await self.server.stop()
        await self._serve(self.runtime, roles)
        for others in other_processes:
            opened = open_runtime(self.home, Secrets(), clock=self.clock, plugins=self.plugins)
            await self._serve(await self._stack.enter_async_context(opened), others)
        self.in_background(self._keep_time())

    async def _serve(self, runtime, roles):
        server = Server(runtime, roles)
        self._stack.push_async_callback(server.stop)
        await server.apply_config()

    async def _keep_time(self):
        while True:
            began = time.monotonic()
            await asyncio.sleep(0.005)
            self.clock.move_to(self.clock.now() + time.monotonic() - began)

    async def export(self, identity):
        return json.loads(await self.store.read(self._personal_data().export, identity))

    async def erase(self, identity):
        await self.store.write(self._personal_data().erase, identity)

    def _personal_data(self):
        return PersonalDataService(self.store, self.clock, self.space.hooks)

    def in_background(self, work):
        """For `advance` or `asks` while the model is held. `stop` cancels it."""
        self._background.append(asyncio.create_task(work))
        return self._background[-1]

    async def until(self, condition, seconds=30):
        """Waits in real time, running jobs as they fall due, for something that another task or process does."""
        async with asyncio.timeout(seconds):
            while not condition():
                for dispatcher in self.server.dispatchers:
                    await dispatcher.start_due()
                await asyncio.sleep(0.01)

    def files(self, chat):
        return [reply.file for reply in self.replies if reply.chat == chat and reply.file]

    async def add_document(self, name, text, *groups):
        """Straight into search, for tests that are not about importing. A second call replaces the first."""
        passages = passages_of(name, text.encode(), ReadLimits())
        audience, now = groups_audience(groups) or EVERYONE, self.clock.now()
        new = [entries.NewEntry(name, p.where, p.text, audience, now, "\n".join(p.headings)) for p in passages]
        await self.remove_document(name)
        await self.store.write(entries.add, "documents", name, new)

    async def remove_document(self, name):
        await self.store.write(entries.remove_parent, "documents", name)

    async def attachment(self, kind, data, name=""):
        return Attachment(kind, await self.store.write(blobs.put, data, self.clock.now()), name)

    async def last_trace(self):
        return (await self.store.read(traces.latest, 1))[0]

    async def failed_checks(self):
        """What `yizhan doctor` finds wrong, by subject."""
        return {found.subject: found.text async for found in run_checks(self.runtime) if found.state == "failed"}

    async def dead_letters(self):
        return await self.store.read(jobs.dead_letters)
