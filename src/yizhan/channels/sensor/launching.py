"""Installs a sensor's inline dependencies, and runs it with only the environment that it is given."""

import asyncio
import os
import re
import shutil
import signal
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from yizhan.channels.sensor.settings import BUNDLED, SensorSettings
from yizhan.core.errors import Problem, missing_extra
from yizhan.core.language import Phrase

PROGRAMS = Path(__file__).with_name("programs")
LONGEST_LINE = 1 << 20
INSTALL_SECONDS = 1800
_BASICS = ("PATH", "HOME", "LANG", "TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR")
_FOR_UV = re.compile(r"UV_(?!PUBLISH)\w+|XDG_\w+|(?:HTTPS?|ALL|NO)_PROXY", re.IGNORECASE)
_INLINE_METADATA = re.compile(rb"^# /// script\r?$", re.MULTILINE)


def environment(settings: SensorSettings) -> dict[str, str]:
    python = {"PYTHONPATH": str(PROGRAMS), "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"}
    return _basics() | python | {name: value.get_secret_value() for name, value in settings.env.items()}


async def command_for(settings: SensorSettings) -> list[str]:
    if isinstance(settings.run, tuple):
        return list(settings.run)
    script, has_metadata = await asyncio.to_thread(_script, settings.run)
    if not has_metadata:
        return [sys.executable, script]
    # Not `uv run`, which would hand the sensor the index's credentials and stay in memory beside it.
    await _uv("sync", "--quiet", "--script", script)
    return [await _uv("python", "find", "--script", script), script]


@asynccontextmanager
async def started(command: Sequence[str], env: Mapping[str, str]) -> AsyncIterator[asyncio.subprocess.Process]:
    """On leaving, it is ended together with whatever it started."""
    pipe = asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, stderr=pipe, env=env, limit=LONGEST_LINE, start_new_session=True
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise Problem(
            "{command} could not be started: {reason:phrase}.",
            next_step="Check `run` and `env`.",
            command=command[0],
            reason=cause,
        ) from None
    try:
        yield process
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        # Its pipes close only once read to their end, and a daemon that it started may hold them open.
        with suppress(TimeoutError):
            async with asyncio.timeout(2):
                await process.communicate()


def _basics() -> dict[str, str]:
    return {name: os.environ[name] for name in _BASICS if name in os.environ}


def _script(run: str) -> tuple[str, bool]:
    path = PROGRAMS / f"{run}_sensor.py" if run in BUNDLED else Path(run).expanduser()
    try:
        return str(path), bool(_INLINE_METADATA.search(path.read_bytes()))
    except OSError as error:
        raise Problem(
            "{path} cannot be read: {strerror}.",
            next_step="Check the sensor's `run`.",
            path=path,
            strerror=error.strerror,
        ) from None


async def _uv(*arguments: str) -> str:
    env = _basics() | {name: value for name, value in os.environ.items() if _FOR_UV.fullmatch(name)}
    # With our own Python in reach, uv downloads one only for a script that asks for another version.
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env.get("PATH", os.defpath)])
    if (program := await asyncio.to_thread(shutil.which, "uv", path=env["PATH"])) is None:
        raise missing_extra(Phrase("A sensor that lists dependencies"), "uv")
    async with started([program, *arguments], env) as process:
        try:
            async with asyncio.timeout(INSTALL_SECONDS):
                out, error = await process.communicate()
        except TimeoutError:
            raise Problem("Installing the sensor's dependencies timed out.", next_step="Check the network.") from None
    if process.returncode:
        said = " ".join(error.decode(errors="replace").split())[-500:]
        raise Problem("uv could not prepare the sensor: {said}", next_step="Check its `# /// script` block.", said=said)
    return out.decode(errors="replace").strip()
