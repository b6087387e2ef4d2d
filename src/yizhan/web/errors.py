"""Every refusal has one shape, which is also the one that OpenAI's clients read."""

import json
from collections.abc import Mapping
from pathlib import Path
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
from yizhan.core.language import Phrase, request_language, verbatim
from yizhan.core.secrets import Secrets
from yizhan.core.validation import mistakes_in, refusal_of
from yizhan.db.database import DatabaseDown
from yizhan.web.throttle import Throttled

_OF_THE_ROUTER = {
    "Not Found": Phrase("There is nothing at this address."),
    "Method Not Allowed": Phrase("This address does not take that kind of request."),
    "There was an error parsing the body": Phrase("The request could not be read. Send it again."),
}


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


def within_home(text: str, home: Path) -> str:
    """Names the home's files as its owner knows them, without the server's path to it."""
    return text.replace(f"{home}/", "")


def _capitalised(sentence: str) -> str:
    """Unless it begins with the name of a key."""
    return sentence[:1].upper() + sentence[1:] if sentence.partition(" ")[0].isalpha() else sentence


def explain_errors(app: FastAPI, secrets: Secrets, home: Path) -> None:
    def said(phrase: Phrase) -> str:
        return secrets.scrub(within_home(phrase.say(request_language.get()), home))

    def refuse_problem(connection: HTTPConnection, status: int, problem: Problem) -> ASGIApp:
        fields = {name: _capitalised(said(each)) for name, each in problem.fields.items()}
        return refuse(connection, status, verbatim(said(problem.phrase)), fields=fields)

    async def explain(connection: Any, error: Exception) -> Any:
        match error:
            case HTTPException():
                words = _OF_THE_ROUTER.get(str(error.detail), error.detail)
                return refuse(connection, error.status_code, words, error.headers)
            case RequestValidationError():
                # A place begins with the part of the request. One in broken JSON goes on with an offset.
                found = (each | {"loc": each["loc"][1:] * (each["type"] != "json_invalid")} for each in error.errors())
                return refuse_problem(connection, 422, refusal_of(mistakes_in(found)))
            case Throttled():
                return refuse(connection, 429, error.phrase, {"Retry-After": str(error.seconds)})
            case Problem():
                return refuse_problem(connection, 503 if isinstance(error, DatabaseDown) else 400, error)
            case _:
                return refuse(connection, 400, "")

    for kind in (HTTPException, RequestValidationError, Problem, ClientDisconnect):
        app.add_exception_handler(kind, explain)
