"""The shell, and the files of a person's workspace."""

import asyncio
import os
from functools import partial
from pathlib import Path

from yizhan.config.settings import CurrentSettings
from yizhan.core.errors import missing_extra
from yizhan.core.events import Attachment
from yizhan.core.frozen import frozen
from yizhan.db.tables import blobs
from yizhan.media.media import Media
from yizhan.plugin import Call, Effect, Tool, ToolError, Who, tool
from yizhan.plugins.workspace import paths
from yizhan.plugins.workspace.sandbox import LONGEST_RUN, Sandbox
from yizhan.plugins.workspace.sandbox_commands import WORKSPACE
from yizhan.tools.tool import Result, sends_nothing

PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")

file_tool = partial(tool, who=Who.TRUSTED, listed=False, available=lambda: os.name == "posix")


@frozen
class Workspaces:
    sandbox: Sandbox

    async def read(self, call: Call, path: str) -> bytes:
        return await asyncio.to_thread(self.read_blocking, call, path)

    def read_blocking(self, call: Call, path: str) -> bytes:
        return paths.read(self._root(call), _relative(path))

    async def write(self, call: Call, path: str, data: bytes) -> str:
        if data and await asyncio.to_thread(self.sandbox.room, call.turn.asker.identity) < len(data):
            raise ToolError(
                f"{path} was not written: {self.sandbox.full}.",
                next_step="Delete files or empty them, or the operator can raise tools.sandbox.workspace_mb.",
            )
        await asyncio.to_thread(lambda: paths.write(self._root(call), _relative(path), data))
        await asyncio.to_thread(self.sandbox.sync, call.turn.asker.identity)
        return f"Wrote {len(data)} bytes to {path}."

    async def listing(self, call: Call, path: str) -> list[str]:
        return await asyncio.to_thread(lambda: paths.listing(self._root(call), _relative(path)))

    async def text(self, call: Call, path: str) -> str:
        try:
            return (await self.read(call, path)).decode()
        except UnicodeDecodeError:
            raise ToolError(f"{path} is not UTF-8 text.", next_step="Use view_file.") from None

    def _root(self, call: Call) -> Path:
        return self.sandbox.workspace(call.turn.asker.identity)


def shell_tool(sandbox: Sandbox) -> Tool:
    @tool(
        effect=Effect.WRITES,
        who=Who.TRUSTED,
        seconds=LONGEST_RUN,
        per_minute=30,
        available=sandbox.available,
        sends=lambda _db, call, values: sandbox.outgoing(call.turn.asker.identity, [values["command"]]),
    )
    async def shell(call: Call, command: str) -> Result:
        """Run a shell command or script in a sandbox. Files in /workspace are kept."""
        ran = await sandbox.run(call.turn.asker.identity, ["sh", "-c", command])
        return Result(ran.report, failed=ran.code != 0)

    return shell


def python_tool(sandbox: Sandbox) -> Tool:
    @file_tool(
        effect=Effect.WRITES,
        seconds=LONGEST_RUN,
        per_minute=30,
        available=sandbox.available,
        sends=lambda _db, call, values: sandbox.outgoing(call.turn.asker.identity, [values["code"]]),
    )
    async def run_python(call: Call, code: str) -> Result:
        """Run Python in the sandbox, to analyse data or to read, edit or make a spreadsheet (Excel, CSV, 表格), Word
        document (文档), slides (PowerPoint, PPT), PDF or chart (plot, graph, 图表). It has openpyxl, xlrd,
        docx, pptx, pypdfium2, PIL, numpy and matplotlib. openpyxl does not work out formulas, so compute values
        yourself. Get the person's files with save_received_files, and deliver yours with send_file."""
        words = [sandbox.python, "-u", "-"]
        ran = await sandbox.run(call.turn.asker.identity, words, stdin=code.encode(errors="replace"))
        hint = f"\n{missing_extra('Drawing charts', 'charts')}" if "No module named 'matplotlib'" in ran.output else ""
        return Result(ran.report + hint, failed=ran.code != 0)

    return run_python


def file_tools(files: Workspaces) -> list[Tool]:
    @file_tool(effect=Effect.READS)
    async def list_files(call: Call, path: str = ".") -> str:
        """List the files (文件) in a folder of the workspace."""
        return "\n".join(await files.listing(call, path)) or "It is empty."

    @file_tool(effect=Effect.READS)
    async def read_file(call: Call, path: str) -> str:
        """Read a text file (读取文件) in the workspace."""
        return await files.text(call, path) or "It is empty."

    @file_tool(effect=Effect.WRITES)
    async def write_file(call: Call, path: str, text: str) -> str:
        """Create or replace a text file (写文件) in the workspace."""
        return await files.write(call, path, text.encode())

    @file_tool(effect=Effect.WRITES)
    async def edit_file(call: Call, path: str, old: str, new: str) -> str:
        """Edit a file (修改文件) in the workspace: replace `old`, which must occur exactly once, with `new`."""
        text = await files.text(call, path)
        if (count := text.count(old)) != 1:
            raise ToolError(f"That text occurs {count} times in {path}.", next_step="Quote enough to match once.")
        return await files.write(call, path, text.replace(old, new).encode())

    @file_tool(effect=Effect.WRITES)
    async def send_file(call: Call, path: str) -> Result:
        """Send a file (发送文件) or picture from the workspace to the chat, with your reply."""
        if not (data := await files.read(call, path)):
            raise ToolError(f"{path} is empty.", next_step="Write something to it first.")
        ref, name = await call.job.commit(blobs.put, data, call.turn.now), Path(path).name
        sent = Attachment("image" if name.lower().endswith(PICTURES) else "file", ref, name)
        return Result(f"{name} will be sent with your reply.", files=(sent,))

    return [list_files, read_file, write_file, edit_file, send_file]


def viewing_tool(files: Workspaces, media: Media) -> Tool:
    @file_tool(effect=Effect.READS, seconds=120)
    async def view_file(call: Call, path: str) -> str:
        """Read a PDF, picture (查看图片), Office document or recording in the workspace, and get it as text."""
        return await media.to_text(
            Attachment("file", f"workspace:{path}", Path(path).name),
            lambda *_: files.read(call, path),
            chat=call.turn.chat.id,
            person=call.turn.asker.identity,
        )

    return view_file


def host_tools(files: Workspaces, settings: CurrentSettings) -> list[Tool]:
    host_tool = partial(file_tool, available=lambda: os.name == "posix" and bool(settings().tools.folders))

    def host_root(folder: str, path: str, *, writing: bool = False) -> Path:
        allowed = {name: each for name, each in settings().tools.folders.items() if each.writable or not writing}
        if folder not in allowed:
            known = ", ".join(sorted(allowed)) or "none"
            raise ToolError(f"{folder!r} is not a shared folder for that.", next_step=f"Those allowed: {known}.")
        home = files.sandbox.home
        root = (home / allowed[folder].path.expanduser()).resolve()
        if _within(root.joinpath(*paths.steps_of(path)), home):
            raise ToolError("That is inside Yizhan's own home folder, which no tool may use.")
        return root

    @host_tool(effect=Effect.READS)
    async def list_host_files(call: Call, folder: str = "", path: str = ".") -> str:
        """List files in a shared folder of the host computer. With no folder, list the shared folders."""
        if not folder:
            return ", ".join(settings().tools.folders)
        return (
            "\n".join(await asyncio.to_thread(lambda: paths.listing(host_root(folder, path), path))) or "It is empty."
        )

    @host_tool(effect=Effect.WRITES)
    async def import_file(call: Call, folder: str, path: str, to: str) -> str:
        """Copy a file from a shared folder of the host computer into the workspace."""
        return await files.write(call, to, await asyncio.to_thread(lambda: paths.read(host_root(folder, path), path)))

    @host_tool(effect=Effect.RISKY, outside=True, sends=sends_nothing)
    async def export_file(call: Call, path: str, folder: str, to: str) -> str:
        """Copy a workspace file to a shared folder of the host computer, replacing any file of that name."""
        data = await files.read(call, path)
        await asyncio.to_thread(lambda: paths.write(host_root(folder, to, writing=True), to, data))
        return f"Wrote {len(data)} bytes to {to} in {folder}."

    return [list_host_files, import_file, export_file]


def _relative(path: str) -> str:
    """The shell knows the workspace by its absolute path."""
    return "." + path.removeprefix(WORKSPACE) if f"{path}/".startswith(f"{WORKSPACE}/") else path


def _within(path: Path, folder: Path) -> bool:
    """By what the folders are, since some file systems ignore the case of names."""
    return any(each.exists() and each.samefile(folder) for each in (path, *path.parents))
