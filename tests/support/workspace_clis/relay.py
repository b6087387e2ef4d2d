"""The body of every stand-in executable. `PORT` is put in front of it. It imports only what is built in."""

import _socket
import marshal
import os
import sys

link = _socket.socket()
link.connect(("127.0.0.1", PORT))  # noqa: F821
request = marshal.dumps((sys.argv[1:], os.getcwd(), os.environ.get("TZ")))  # noqa: PTH109
link.sendall(len(request).to_bytes(4, "big") + request)
code, stdout, stderr = marshal.loads(b"".join(iter(lambda: link.recv(65536), b"")))
sys.stdout.buffer.write(stdout)
sys.stderr.buffer.write(stderr)
sys.exit(code)
