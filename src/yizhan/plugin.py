"""What a plugin imports. These names are promised: see docs/plugins.md.

Any other module of Yizhan is internal. Built-in plugins may use the kernel's services, as they change along with them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from yizhan.config.section import Section
from yizhan.core.errors import Problem
from yizhan.core.events import Button
from yizhan.core.language import Phrase
from yizhan.core.markdown import escape
from yizhan.db.columns import JsonText
from yizhan.db.connection import Db
from yizhan.db.declaration import table
from yizhan.db.tables.blobs import get as get_file
from yizhan.db.tables.blobs import put as put_file
from yizhan.jobs.job import Job, JobHandler
from yizhan.jobs.work import JobSpec
from yizhan.jobs.work import add as add_job
from yizhan.models.api import AnswerCall, ApiRequest, ModelApi, Tokens
from yizhan.models.failures import reported_failure
from yizhan.pipeline.outbox import post
from yizhan.pipeline.turn import Command, Outcome, Responder, Turn, answered
from yizhan.plugin_system.context import Context
from yizhan.plugin_system.hooks import Hooks, ordered
from yizhan.plugin_system.manifest import Page, Plugin
from yizhan.tools.tool import Call, Effect, Outgoing, PublicError, Result, Tool, ToolError, Who, sends_nothing, tool

if TYPE_CHECKING:
    from yizhan.web.request_context import Member, Owner, Staff

__all__ = [
    "AnswerCall",
    "ApiRequest",
    "Button",
    "Call",
    "Command",
    "Context",
    "Db",
    "Effect",
    "Hooks",
    "Job",
    "JobHandler",
    "JobSpec",
    "JsonText",
    "Member",
    "ModelApi",
    "Outcome",
    "Outgoing",
    "Owner",
    "Page",
    "Phrase",
    "Plugin",
    "Problem",
    "PublicError",
    "Responder",
    "Result",
    "Section",
    "Staff",
    "Tokens",
    "Tool",
    "ToolError",
    "Turn",
    "Who",
    "add_job",
    "answered",
    "escape",
    "get_file",
    "ordered",
    "post",
    "put_file",
    "reported_failure",
    "sends_nothing",
    "table",
    "tool",
]


def __getattr__(name: str) -> Any:
    """The roles of routes need FastAPI, which only the web server should have to import."""
    if name in ("Member", "Owner", "Staff"):
        return getattr(import_module("yizhan.web.request_context"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
