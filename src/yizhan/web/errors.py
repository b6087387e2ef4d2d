"""Every refusal has one shape, which is also the one that OpenAI's clients read."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp
from starlette.websockets import WebSocketClose

from yizhan.core.errors import Problem
from yizhan.core.language import Phrase, request_language
from yizhan.core.secrets import Secrets
from yizhan.db.database import DatabaseDown
from yizhan.web.throttle import Throttled


class Reason(BaseModel):
    message: str
    fields: dict[str, str] = {}
    """What is wrong with each input, by its dotted name."""


class Refusal(BaseModel):
    error: Reason


def refuse(
    connection: HTTPConnection,
    status: int,
    words: str | Phrase,
    headers: Mapping[str, str] | None = None,
    fields: Mapping[str, str] | None = None,
) -> ASGIApp:
    if connection.scope["type"] == "websocket":
        return WebSocketClose(1008)
    message = (words if isinstance(words, Phrase) else Phrase(words)).say(request_language.get())
    error = {"message": message, **({"fields": fields} if fields else {})}
    return Response(json.dumps({"error": error}), status, headers, "application/json")


def explain_errors(app: FastAPI, secrets: Secrets) -> None:
    async def explain(connection: Any, error: Exception) -> Any:
        match error:
            case HTTPException():
                return refuse(connection, error.status_code, error.detail, error.headers)
            case RequestValidationError():
                # Never the input itself, which may be a password.
                faults = (f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}." for fault in error.errors())
                return refuse(connection, 422, " ".join(faults).removeprefix(": "))
            case Throttled():
                return refuse(connection, 429, error.phrase, {"Retry-After": str(error.seconds)})
            case Problem():
                words = secrets.scrub(error.phrase.say(request_language.get()))
                status = 503 if isinstance(error, DatabaseDown) else 400
                return refuse(connection, status, words, fields={error.field: words} if error.field else None)
            case _:
                return refuse(connection, 400, "")

    for kind in (HTTPException, RequestValidationError, Problem, ClientDisconnect):
        app.add_exception_handler(kind, explain)
