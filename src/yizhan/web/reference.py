"""The API's description: as OpenAPI, and as a page."""

import asyncio
from functools import cache

from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute

from yizhan.core.json import Json
from yizhan.web.errors import Reason, Refusal
from yizhan.web.request_context import Member, required_role
from yizhan.web.shell import render_page

SCHEMAS = "#/components/schemas/"

router = APIRouter(prefix="/api", include_in_schema=False)


@router.get("/openapi.json")
async def openapi(ctx: Member, request: Request) -> Json:
    return await asyncio.to_thread(describe_api, request.app)


@router.get("/docs")
async def reference_page(ctx: Member, request: Request) -> HTMLResponse:
    described = await asyncio.to_thread(describe_api, request.app)
    return await asyncio.to_thread(render_page, "reference.html", api=described, type_of=type_of)


@cache
def describe_api(app: FastAPI) -> Json:
    described = app.openapi()
    components = described["components"]
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for unused in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(unused, None)
    for model in (Refusal, Reason):
        components["schemas"][model.__name__] = model.model_json_schema(ref_template=SCHEMAS + "{model}")
        components["schemas"][model.__name__].pop("$defs", None)
    refused = {"description": "Refused", "content": {"application/json": {"schema": {"$ref": f"{SCHEMAS}Refusal"}}}}
    for route in (route for route in app.routes if isinstance(route, APIRoute) and route.include_in_schema):
        for method in route.methods or ():
            operation, role = described["paths"][route.path_format][method.lower()], required_role(route.endpoint).role
            operation |= {"x-role": role, "security": [] if role == "anyone" else [{"token": []}]}
            operation["responses"].pop("422", None)
            operation["responses"]["4XX"] = refused
    return described


def type_of(schema: Json) -> str:
    if "$ref" in schema:
        return str(schema["$ref"]).removeprefix(SCHEMAS)
    if "anyOf" in schema:
        return " | ".join(map(type_of, schema["anyOf"]))
    if "enum" in schema:
        return " | ".join(map(repr, schema["enum"]))
    return f"[{type_of(schema['items'])}]" if "items" in schema else str(schema.get("type", "any"))
