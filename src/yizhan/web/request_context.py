"""A route says who may use it by the type of one parameter: `Anyone`, `Member`, `Staff` or `Owner`."""

from collections.abc import Callable, Sequence
from dataclasses import field
from typing import Annotated, Any, Literal, TypeVar, get_type_hints

from fastapi import Depends, HTTPException, Query
from starlette.requests import HTTPConnection

from yizhan.config.home import MAIN_SPACE
from yizhan.core.frozen import frozen
from yizhan.core.language import Language, Phrase, request_language
from yizhan.core.readers import Person
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.identity.directory import person_of
from yizhan.identity.tables.accounts import Role
from yizhan.plugin_system.context import Context
from yizhan.plugin_system.manifest import Page
from yizhan.web.access import Caller
from yizhan.web.host import Host
from yizhan.web.passwords import Passwords

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


@frozen
class AppContext:
    """What every request shares."""

    host: Host
    passwords: Passwords
    pages: Sequence[Page]
    """In the order of the menu, each with the address of its module."""


@frozen
class RequestContext:
    """One request by somebody who has signed in."""

    host: Host
    passwords: Passwords
    caller: Caller
    space: Context
    """The one chosen in the console, or by `?space=`."""
    noted: list[str] = field(default_factory=list)
    language: Language = field(default_factory=request_language.get)
    """Kept here too, for the database's threads."""

    @property
    def now(self) -> float:
        return self.space.clock.now()

    def person(self, db: Db) -> Person:
        """The caller as chats know them, for the readers rule."""
        return person_of(db, self.space.settings(), self.caller.identity)

    async def store_of(self, space: str) -> Store:
        return (await self.host.space(space)).store

    def note(self, detail: str | Phrase) -> None:
        """Adds to this change's line in the audit log, which has the path already. Never a secret.

        Words of our own are a Phrase with the context `audit log`.
        """
        self.noted.append(str(detail))


@frozen
class RequiredRole:
    role: Role | Literal["anyone"]


async def _site(connection: HTTPConnection) -> AppContext:
    site: AppContext = connection.app.state.site
    return site


async def _ctx(
    connection: HTTPConnection, space: Annotated[str, Query(examples=[MAIN_SPACE])] = MAIN_SPACE
) -> RequestContext:
    site, caller = await _site(connection), connection.state.caller
    if space != MAIN_SPACE and not caller.ranks_as("staff"):
        raise HTTPException(403, "Members have only the main space.")
    return RequestContext(site.host, site.passwords, caller, await site.host.space(space), connection.state.noted)


Anyone = Annotated[AppContext, RequiredRole("anyone"), Depends(_site)]
Member = Annotated[RequestContext, RequiredRole("member"), Depends(_ctx)]
Staff = Annotated[RequestContext, RequiredRole("staff"), Depends(_ctx)]
Owner = Annotated[RequestContext, RequiredRole("owner"), Depends(_ctx)]


def required_role(endpoint: Callable[..., Any]) -> RequiredRole:
    hints = get_type_hints(endpoint, include_extras=True).values()
    found = [mark for hint in hints for mark in getattr(hint, "__metadata__", ()) if isinstance(mark, RequiredRole)]
    if len(found) != 1:
        raise TypeError(f"The route {endpoint.__name__} needs one parameter of type Anyone, Member, Staff or Owner.")
    return found[0]


def unaudited(endpoint: Endpoint) -> Endpoint:
    """For a POST that is talk or a question, and not a change."""
    vars(endpoint)["unaudited"] = True
    return endpoint
