"""Other makers' servers as processes on 127.0.0.1: Dovecot, Synapse, and a way to run any."""

import asyncio
import base64
import grp
import json
import os
import pwd
import socket
import ssl
import tempfile
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.programs import missing, need_program

DOVECOT = """
protocols = imap
listen = 127.0.0.1
base_dir = {home}/run
state_dir = {home}/state
log_path = /dev/stderr
ssl = required
ssl_cert = <{certificate}
ssl_key = <{certificate}
auth_failure_delay = 0
first_valid_uid = 1
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
mail_location = maildir:{home}/mail
passdb {{
  driver = passwd-file
  args = {home}/users
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={home}
}}
service anvil {{
  chroot =
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {starttls}
  }}
  inet_listener imaps {{
    port = {tls}
  }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def make_certificate(path):
    """Writes a self-signed certificate for 127.0.0.1 with its key, and returns a server's context."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    days = now - timedelta(days=1), now + timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), *days)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


@asynccontextmanager
async def dovecot(address, password, certificate):
    """Gives its ports, for TLS and for STARTTLS."""
    program = need_program("dovecot", "/usr/sbin/dovecot")
    # It reads no mail as root, and nobody else may enter pytest's folders.
    owner = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
    ports = {"tls": free_port(), "starttls": free_port()}
    with tempfile.TemporaryDirectory() as home:
        os.chown(home, owner.pw_uid, owner.pw_gid)
        Path(home, "users").write_text(f"{address}:{{PLAIN}}{password}\n")
        names = {"user": owner.pw_name, "group": grp.getgrgid(owner.pw_gid).gr_name}
        Path(home, "config").write_text(DOVECOT.format(home=home, certificate=certificate, **names, **ports))
        async with running([program, "-F", "-c", f"{home}/config"], ports["starttls"], Path(home, "log")):
            yield ports["tls"], ports["starttls"]


@asynccontextmanager
async def synapse(folder):
    """Gives its address. Anybody may register, and it talks to no other server."""
    python = os.environ.get("YIZHAN_TEST_SYNAPSE") or missing("YIZHAN_TEST_SYNAPSE names no Python that has Synapse")
    port, unlimited = free_port(), {"per_second": 1000, "burst_count": 1000}
    listener = {"type": "http", "bind_addresses": ["127.0.0.1"], "port": port}
    config = {
        "server_name": "localhost",
        "report_stats": False,
        "listeners": [listener | {"resources": [{"names": ["client"]}]}],
        "database": {"name": "sqlite3", "args": {"database": ":memory:"}},
        "media_store_path": str(folder / "media"),
        "signing_key": f"ed25519 test {base64.b64encode(os.urandom(32)).decode().rstrip('=')}",
        "macaroon_secret_key": "test",
        "federation_domain_whitelist": [],
        "trusted_key_servers": [],
        "enable_registration": True,
        "enable_registration_without_verification": True,
        "bcrypt_rounds": 4,
        "rc_login": {"address": unlimited, "account": unlimited},
        **dict.fromkeys(["rc_message", "rc_registration", "rc_room_creation"], unlimited),
    }
    (folder / "synapse.yaml").write_text(json.dumps(config))
    command = [python, "-m", "synapse.app.homeserver", "-c", str(folder / "synapse.yaml")]
    async with running(command, port, folder / "synapse.log"):
        yield f"http://127.0.0.1:{port}"


@asynccontextmanager
async def running(command, port, log):
    with log.open("w") as output:
        process = await asyncio.create_subprocess_exec(*command, stdout=output, stderr=output)
    try:
        while not _is_listening(port):
            assert process.returncode is None, log.read_text()
            await asyncio.sleep(0.1)
        yield
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
