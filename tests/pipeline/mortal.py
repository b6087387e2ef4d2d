"""Runs `yizhan` so that it dies by SIGKILL at one point of a message's path, once a file exists.

Usage: mortal.py MODULE:CLASS.METHOD before|after FILE ARGUMENTS...
"""

import os
import signal
import sys
from importlib import import_module
from pathlib import Path

from yizhan.cli.main import main

if __name__ == "__main__":
    target, when, trigger = sys.argv[1:4]
    del sys.argv[1:4]
    module, _, path = target.partition(":")
    owner_name, method_name = path.split(".")
    owner = getattr(import_module(module), owner_name)
    original = getattr(owner, method_name)

    def die_if(now):
        if now == when and Path(trigger).exists():
            os.kill(os.getpid(), signal.SIGKILL)

    async def mortal(*args, **kwargs):
        if method_name == "accept" and not args[2]:
            return await original(*args, **kwargs)
        die_if("before")
        result = await original(*args, **kwargs)
        die_if("after")
        return result

    setattr(owner, method_name, mortal)
    main()
