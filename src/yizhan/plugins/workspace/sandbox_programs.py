"""Which sandbox programs work on this machine, and why the others do not."""

import os
import shutil
import subprocess
from functools import cache

from yizhan.plugin import Phrase

PROGRAMS = {"bubblewrap": "bwrap", "docker": "docker"}


def working_programs() -> dict[str, str]:
    """Their paths, by kind. The first call blocks."""
    return {kind: path for kind, path in _installed().items() if kind != "bubblewrap" or not _refusal(path)}


def why_none() -> Phrase:
    if (path := _installed().get("bubblewrap")) and (refusal := _refusal(path)):
        return Phrase(
            "There is no sandbox: bubblewrap may not make one here ({refusal}). "
            "Allow user namespaces on this machine, or in this container.",
            refusal=refusal,
        )
    return Phrase("There is no sandbox. Install bubblewrap or Docker, check `tools.sandbox.kind`, and restart.")


def _installed() -> dict[str, str]:
    return {kind: path for kind, name in PROGRAMS.items() if os.name == "posix" and (path := shutil.which(name))}


@cache
def _refusal(bubblewrap: str) -> str:
    """Containers, and some hosts, have the program but forbid the namespaces that it needs."""
    user = [] if os.geteuid() == 0 else ["--unshare-user"]
    namespaces = [*user, "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-net"]
    words = [bubblewrap, *namespaces, "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "true"]
    tried = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    return (tried.stderr.strip() or f"exit code {tried.returncode}") if tried.returncode else ""
