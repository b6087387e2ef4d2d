"""`dws`, for the commands that print their fields beside `success` rather than inside `result`."""

import json
from dataclasses import replace
from pathlib import Path

from yizhan.channels.signed_in.clis import Dws
from yizhan.channels.signed_in.program import Flags, Output, Program


class _Enveloping(Program):
    async def run(self, command: str, flags: Flags, *, folder: Path | None = None) -> Output:
        output = await super().run(command, flags, folder=folder)
        try:
            body = json.loads(output.stdout)
        except ValueError:
            return output
        if not isinstance(body, dict) or body.keys() & {"result", "data", "error"}:
            return output
        return replace(output, stdout=json.dumps({"success": body.get("success", True), "result": body}))


def open_dws(path: str) -> Dws:
    dws = Dws(path)
    dws.program = _Enveloping(**vars(dws.program))
    return dws
