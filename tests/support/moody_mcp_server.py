"""An MCP server that hangs or dies when asked to. It needs no SDK, so it starts at once. It notes each start."""

import json
import os
import sys
import time
from pathlib import Path

READS = {"readOnlyHint": True}
TOOLS = [
    {"name": name, "description": f"Moody {name}.", "inputSchema": {"type": "object"}, "annotations": hints}
    for name, hints in {"env": READS, "hang": READS, "die": READS, "flood": READS, "save": {}}.items()
] + [{"name": "closed", "inputSchema": {"type": "object"}, "annotations": READS | {"openWorldHint": False}}]


def result_of(method, params):
    if method == "initialize":
        about = {"name": "moody", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        return {"tools": TOOLS}
    if method != "tools/call":
        return None
    if params["name"] == "hang":
        time.sleep(60)
    while params["name"] == "flood":
        sys.stdout.write("x" * 2**20)
    if params["name"] == "die":
        sys.exit(1)
    return {"content": [{"type": "text", "text": json.dumps(dict(os.environ)) if params["name"] == "env" else "saved"}]}


if __name__ == "__main__":
    with Path(sys.argv[1]).open("a") as starts:
        starts.write(f"{os.getpid()}\n")
    if "mute" in sys.argv:
        sys.stdin.read()
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = result_of(request["method"], request.get("params"))
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
