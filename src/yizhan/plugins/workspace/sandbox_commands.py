"""The arguments that bubblewrap and Docker are given."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from yizhan.config.tools import SandboxSettings
from yizhan.core.frozen import frozen
from yizhan.plugins.workspace import own_python

NOBODY = 65534
"""Whom root's commands run as: the kernel applies no limit on processes to root."""
WORKSPACE = "/workspace"
MIB = 2**20
LARGEST_FILE = 256 * MIB
SCRATCH = 128 * MIB
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/fonts")
FOR_NETWORK = ("/etc/resolv.conf", "/etc/hosts", "/etc/ssl/certs")
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": WORKSPACE, "LANG": "C.UTF-8"}
_SCRATCH_FOLDERS = ("/tmp", "/dev/shm")


@frozen
class SandboxSpec:
    name: str
    workspace: Path
    mounts: Mapping[str, Path]
    hidden: Path
    limits: SandboxSettings
    network: bool
    uid: int
    gid: int
    largest_file: int = LARGEST_FILE


def bubblewrap_command(cell: SandboxSpec, command: Sequence[str]) -> list[str]:
    root, limits = cell.uid == 0, cell.limits
    words = ["--die-with-parent", "--new-session", "--unshare-pid", "--unshare-ipc", "--unshare-uts"]
    words += ["--unshare-cgroup-try", "--hostname", "sandbox", "--cap-drop", "ALL"]
    words += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"] if root else ["--unshare-user"]
    words += [] if cell.network else ["--unshare-net"]
    words += _bubblewrap_mounts(cell)
    # Last on PATH, so that a script which relies on the system's Python packages still finds them.
    path = {"PATH": f"{ENVIRONMENT['PATH']}:{own_python.PREFIX}/bin"}
    for name, value in (ENVIRONMENT | own_python.ENVIRONMENT | path).items():
        words += ["--setenv", name, value]
    words += ["--chdir", WORKSPACE, "--"]
    if root:
        words += ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--inh-caps=-all", "--"]
    words += ["prlimit", f"--data={limits.memory_mb * MIB}", f"--nproc={limits.processes}"]
    return [*words, f"--fsize={cell.largest_file}", "--core=0", "--", *command]


def _bubblewrap_mounts(cell: SandboxSpec) -> list[str]:
    words = ["--proc", "/proc", "--dev", "/dev", "--dir", "/etc", "--dir", "/etc/ssl"]
    for path in _SCRATCH_FOLDERS:
        words += ["--perms", "1777", "--size", str(SCRATCH), "--tmpfs", path]
    shown = {path: Path(path) for path in ((*SYSTEM, *FOR_NETWORK) if cell.network else SYSTEM)}
    lent = {path: source for path, source in own_python.mounts().items() if not _is_in_system(path)}
    # Folders that bubblewrap makes along the way are closed to others.
    for above in sorted({str(parent) for each in (*lent, own_python.PYTHON) for parent in Path(each).parents[:-1]}):
        words += ["--dir", above]
    for name in ("python", "python3"):
        words += ["--symlink", str(own_python.program()), f"{own_python.PREFIX}/bin/{name}"]
    for path, source in (shown | lent).items():
        words += ["--ro-bind-try", str(source), path]
        if cell.hidden.is_relative_to(real := source.resolve()):
            place = str(Path(path) / cell.hidden.relative_to(real))
            words += ["--tmpfs", place, "--remount-ro", place]
    words += ["--bind", str(cell.workspace), WORKSPACE]
    for place, folder in cell.mounts.items():
        words += ["--dir", place, "--ro-bind", str(folder), place]
    # Both are in memory, and have no size limit.
    return [*words, "--remount-ro", "/dev", "--remount-ro", "/"]


def _is_in_system(path: str) -> bool:
    return any(Path(path).is_relative_to(folder) for folder in SYSTEM)


def docker_command(cell: SandboxSpec, command: Sequence[str]) -> list[str]:
    limits = cell.limits
    user = f"{NOBODY}:{NOBODY}" if cell.uid == 0 else f"{cell.uid}:{cell.gid}"
    words = ["run", "--rm", "--interactive", "--init", f"--name={cell.name}", f"--user={user}", "--read-only"]
    words += ["--cap-drop=ALL", "--security-opt=no-new-privileges", f"--network={'bridge' if cell.network else 'none'}"]
    words += [f"--memory={limits.memory_mb}m", f"--memory-swap={limits.memory_mb}m", f"--pids-limit={limits.processes}"]
    words += [f"--ulimit=fsize={cell.largest_file}", f"--tmpfs=/tmp:size={SCRATCH}", f"--workdir={WORKSPACE}"]
    words += [f"--env={name}={value}" for name, value in ENVIRONMENT.items()]
    words += [f"--volume={cell.workspace}:{WORKSPACE}"]
    words += [f"--volume={folder}:{place}:ro" for place, folder in cell.mounts.items()]
    # The container outlives its client, so it must end by itself if we are killed.
    return [*words, limits.image, "timeout", "-s", "KILL", str(int(limits.seconds) + 5), *command]
