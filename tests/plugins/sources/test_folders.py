"""Against WsgiDAV, moto's S3, OpenSSH and Samba."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import aiohttp
import pytest
from yarl import URL

from tests.support.programs import missing, need_program
from tests.support.servers import free_port, running
from tests.support.sources import change, left_out, problem, readers, sync, texts, world_with, write_files

pytestmark = pytest.mark.slow

PASSWORD = "drive-password"
FILES = {
    "wifi.md": "The guest network is called Lantern.",
    "人事 #1/pay 100%.txt": "The annual bonus is paid in February.",
    "~$lock.docx": "x",
    "film.mov": "x",
}
PAY = "人事 #1/pay 100%.txt"


@pytest.fixture
def share():
    """Outside pytest's folders, which other accounts may not enter."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        write_files(Path(folder, "handbook"), FILES)
        yield Path(folder, "handbook")


def need_root():
    if os.getuid():
        missing("the server must run as root")


async def follows_changes(world, share):
    assert (await problem(world), sorted(await readers(world))) == ("", ["wifi.md", PAY])
    write_files(share, {"wifi.md": None, PAY: "The annual bonus is paid in May."})
    await sync(world)
    assert await texts(world) == "The annual bonus is paid in May."


async def test_webdav(start_world, share, tmp_path):
    port, users = free_port(), {"user_mapping": {"*": {"bot": {"password": PASSWORD}}}}
    config = {"host": "127.0.0.1", "port": port, "provider_mapping": {"/": str(share.parent)}, "simple_dc": users}
    (tmp_path / "dav.json").write_text(json.dumps(config))
    command = [sys.executable, "-m", "wsgidav.server.server_cli", "--config", str(tmp_path / "dav.json")]
    url = f"http://127.0.0.1:{port}/handbook"
    async with running(command, port, tmp_path / "log"):
        world = await world_with(start_world, type="webdav", url=url, user="bot", secret=PASSWORD)
        assert f"{url}/wifi.md" in await world.ada.asks("what is the guest network called?"), await problem(world)
        await follows_changes(world, share)
        await change(world, secret="not-the-password")
        assert "401" in await problem(world)
    await change(world, secret=PASSWORD)
    assert "could not be read" in await problem(world) and list(await readers(world)) == [PAY]


async def test_s3(start_world, tmp_path):
    port = free_port()
    endpoint = f"http://127.0.0.1:{port}"
    command = [need_program("moto_server"), "-H", "127.0.0.1", "-p", str(port)]
    async with (
        running(command, port, tmp_path / "log"),
        aiohttp.ClientSession(headers={"x-amz-acl": "public-read-write"}) as http,
    ):
        bucket = URL(endpoint) / "bucket"
        await http.put(bucket)
        for name, text in FILES.items():
            await http.put(bucket / "handbook" / name, data=text)
        keys = {"endpoint": endpoint, "user": "key", "secret": PASSWORD}
        world = await world_with(start_world, type="s3", url="s3://bucket/handbook/", **keys)
        assert (await problem(world), sorted(await readers(world))) == ("", ["wifi.md", PAY])
        await http.delete(bucket / "handbook/wifi.md")
        await http.put(bucket / "handbook" / PAY, data="In May.")
        await sync(world)
        assert await texts(world) == "In May."


async def test_sftp(start_world, share, tmp_path):
    need_root()
    port, program = free_port(), need_program("sshd", "/usr/sbin/sshd")
    Path("/run/sshd").mkdir(exist_ok=True)
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True)
    config = f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host\nAuthorizedKeysFile {tmp_path}/user.pub\n"
    (tmp_path / "config").write_text(
        config + "StrictModes no\nPidFile none\nUsePAM yes\nSubsystem sftp internal-sftp\n"
    )
    (share / "link.md").symlink_to(tmp_path / "config")
    async with running([program, "-D", "-e", "-f", str(tmp_path / "config")], port, tmp_path / "log"):
        keys = {"url": f"sftp://127.0.0.1:{port}{share}", "user": "root", "key_file": str(tmp_path / "user")}
        world = await world_with(start_world, type="sftp", **keys)
        printed = subprocess.check_output(["ssh-keygen", "-lf", tmp_path / "host.pub"], text=True).split()[1]
        assert printed in await problem(world) and await readers(world) == {}
        await change(world, host_key=printed)
        await follows_changes(world, share)
        await follows_permissions(world, share, "gid 4321")


async def test_smb(start_world, share, tmp_path):
    need_root()
    port, program, config = free_port(), need_program("smbd", "/usr/sbin/smbd"), tmp_path / "smb.conf"
    folders = ("private dir", "lock directory", "state directory", "cache directory", "pid directory", "ncalrpc dir")
    lines = ["[global]", f"smb ports = {port}", "interfaces = 127.0.0.1", "bind interfaces only = yes"]
    lines += ["load printers = no", f"log file = {tmp_path}/log", *(f"{each} = {tmp_path}" for each in folders)]
    config.write_text("\n".join([*lines, "[files]", f"path = {share.parent}", ""]))
    typed = f"{PASSWORD}\n{PASSWORD}\n"
    subprocess.run(["smbpasswd", "-c", config, "-s", "-a", "root"], input=typed, text=True, check=True)
    # It signals its whole process group when it ends.
    command = ["setsid", program, "--foreground", "--no-process-group", "-s", str(config)]
    async with running(command, port, tmp_path / "output"):
        url = f"smb://127.0.0.1:{port}/files/handbook"
        world = await world_with(start_world, type="smb", url=url, user="root", secret=PASSWORD)
        await follows_changes(world, share)
        await follows_permissions(world, share, "S-1-22-2-4321")
        await change(world, secret="not-the-password")
        assert "LOGON_FAILURE" in await problem(world) and list(await readers(world)) == [PAY]


async def follows_permissions(world, share, group):
    os.chown((share / PAY).parent, 0, 4321)
    (share / PAY).parent.chmod(0o750)
    await sync(world)
    assert await readers(world) == {} and group in (await left_out(world))[PAY]
    await change(world, groups={"hr": group})
    assert await readers(world) == {PAY: "group:hr"}
