"""Old binary Office files, which LibreOffice saves in today's formats for the other readers."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from yizhan.core.errors import Problem
from yizhan.core.language import Phrase
from yizhan.documents.containers import check_container, damaged
from yizhan.documents.limits import ReadLimits, over_limit

_PROGRAMS = ("soffice", "/Applications/LibreOffice.app/Contents/MacOS/soffice")
_SHARE_OF_TIME = 0.8
_PACKAGES = {".docx": "libreoffice-writer", ".pptx": "libreoffice-impress", ".xlsx": "libreoffice-calc"}
# Anyone in a chat can send a file, so it may neither run macros nor fetch what it links to.
_SETTINGS = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="DisableMacrosExecution"><value>true</value></prop>
<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop>
</item></oor:items>"""


def converted(data: bytes, suffix: str, limits: ReadLimits) -> bytes:
    seconds = limits.seconds * _SHARE_OF_TIME
    install = "brew install --cask libreoffice" if sys.platform == "darwin" else f"apt install {_PACKAGES[suffix]}"
    if (program := next(filter(None, map(shutil.which, _PROGRAMS)), None)) is None:
        remedy = Phrase("Save it as {suffix}, or run `{install}` and add it again.", suffix=suffix, install=install)
        raise Problem("This old Office format is read with LibreOffice, which is not installed.", next_step=remedy)
    with TemporaryDirectory(prefix="yizhan-") as name:
        folder = Path(name)
        (folder / "profile/user").mkdir(parents=True)
        (folder / "profile/user/registrymodifications.xcu").write_text(_SETTINGS, encoding="utf-8")
        (folder / "file").write_bytes(data)
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        _run([program, profile, "--headless", "--norestore", "--convert-to", suffix[1:], "file"], folder, seconds)
        if not (result := folder / f"file{suffix}").exists():
            raise damaged(
                Phrase("LibreOffice could not open it; it may have a password, or need `{install}`", install=install)
            )
        saved = limits.read(result)
    check_container(saved, limits)
    return saved


def _run(command: list[str], folder: Path, seconds: float) -> None:
    with subprocess.Popen(
        command,
        cwd=folder,
        env={"PATH": os.environ.get("PATH", ""), "HOME": str(folder), "TMPDIR": str(folder), "LANG": "C.UTF-8"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=partial(_limit_processor_time, seconds),
    ) as process:
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise over_limit(
                Phrase("LibreOffice took more than {seconds:g} seconds to convert it.", seconds=seconds)
            ) from None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def _limit_processor_time(seconds: float) -> None:
    """This ends a stuck conversion even if the reader has been killed."""
    import resource

    resource.setrlimit(resource.RLIMIT_CPU, (int(seconds) + 1, int(seconds) + 1))
