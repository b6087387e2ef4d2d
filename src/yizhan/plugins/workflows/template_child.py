"""The process that renders templates: a JSON line in, a JSON line out."""

import json
import resource
import signal
import sys
from contextlib import suppress
from typing import Any

from jinja2 import ChainableUndefined
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from yizhan.core.markdown import escape


class Sandbox(ImmutableSandboxedEnvironment):
    def unsafe_undefined(self, obj: Any, attribute: str) -> Any:
        raise SecurityError(f"{attribute} is out of a template's reach")


def render(sandbox: Sandbox, template: str, variables: dict[str, Any], longest: int) -> str:
    parts, length = [], 0
    for part in sandbox.from_string(template).generate({k: v for k, v in variables.items() if v is not None}):
        parts.append(part)
        if (length := length + len(part)) > longest:
            raise OverflowError(f"its output is over {longest:,} characters")
    return "".join(parts)


def serve(seconds: float, longest: int, memory: int) -> None:
    with suppress(ValueError, OSError):  # macOS refuses this limit.
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    sandbox = Sandbox(undefined=ChainableUndefined, finalize=lambda value: "" if value is None else value)
    sandbox.filters |= {"escape_markdown": lambda value: escape(str(value)), "fromjson": json.loads}
    for line in sys.stdin.buffer:
        # Nothing handles this timer's signal, so it ends the process even inside one long operation.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            template, variables = json.loads(line)
            answer = {"text": render(sandbox, template, variables, longest)}
        except MemoryError:
            answer = {"error": f"it needs more than {memory >> 20} MiB of memory"}
        except Exception as error:  # noqa: BLE001 (a template is supervised here)
            answer = {"error": str(error)[:300].rstrip(".") or type(error).__name__}
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    serve(float(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
