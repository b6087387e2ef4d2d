"""A person's files, to export or erase."""

from yizhan.core.json import Json
from yizhan.plugin import Context, Db
from yizhan.plugins.workspace.api import sandbox_of


def export(context: Context, _: Db, identities: frozenset[str]) -> Json:
    return {"workspace": sandbox_of(context).export(identities)}


def erase(context: Context, _: Db, identities: frozenset[str]) -> None:
    sandbox_of(context).erase(identities)
