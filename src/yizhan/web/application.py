"""Gathers every route behind its guard."""

import pkgutil
from collections.abc import Sequence
from copy import copy
from importlib import import_module
from importlib.metadata import version
from typing import get_args

from fastapi import APIRouter, FastAPI
from fastapi.routing import APIRoute, APIWebSocketRoute

from yizhan.core.errors import Problem
from yizhan.core.language import Phrase
from yizhan.plugin_system.context import Context
from yizhan.plugin_system.discovery import InstalledPlugins
from yizhan.plugin_system.manifest import Page, PageGroup
from yizhan.plugin_system.status import GuardFailed, supervised
from yizhan.web import completions, health, hooks, live, metrics, reference, routes, sessions, shell
from yizhan.web.errors import explain_errors
from yizhan.web.guard import GuardedRoute
from yizhan.web.host import Host
from yizhan.web.language import LanguageMiddleware
from yizhan.web.pages import PageFiles, files_of
from yizhan.web.passwords import Passwords
from yizhan.web.request_context import AppContext, required_role
from yizhan.web.security_middleware import SecurityMiddleware

Route = APIRoute | APIWebSocketRoute


def build_app(host: Host) -> FastAPI:
    # FastAPI's own documentation pages would need no sign-in, and load scripts from outside.
    app = FastAPI(title="Yizhan", version=version("yizhan"), openapi_url=None, redirect_slashes=False)
    served, pages = gather_routes(host.main, host.plugins)
    app.router.routes += [_guarded(route, host) for route in served]
    app.state.site = AppContext(host, Passwords(), pages)
    app.state.page_files = _page_files(host, pages)
    app.state.health_check = health.HealthCheck()
    explain_errors(app, host.main.secrets, host.main.settings.path.parent)
    app.add_middleware(SecurityMiddleware, settings=host.main.settings)
    app.add_middleware(LanguageMiddleware)
    return app


def gather_routes(main: Context, plugins: InstalledPlugins) -> tuple[list[Route], list[Page]]:
    """A plugin whose routes or pages cannot be served is noted in `main.failed`, and keeps its other hooks."""
    own = [import_module(f"{routes.__name__}.{each.name}") for each in pkgutil.iter_modules(routes.__path__)]
    modules = (hooks, health, shell, sessions, live, completions, metrics, reference, *own)
    served = [route for module in modules for route in _checked(module.router, ())]
    pages = [module.PAGE for module in own]
    for name in main.running:
        manifest = plugins[name].manifest
        with supervised(main, name, Phrase("Its routes and pages are left out.").en):
            for taken in {page.name for page in pages} & {page.name for page in manifest.pages}:
                raise Problem("The page {taken} is taken.", next_step="Rename it.", taken=taken)
            served += _checked(plugins[name].load(manifest.routes), served) if manifest.routes else []
            pages += manifest.pages
        if manifest.guards_access and name in main.failed:
            raise GuardFailed(name, main.failed)
    return served, sorted(pages, key=lambda page: (get_args(PageGroup).index(page.group), page.order))


def _page_files(host: Host, pages: Sequence[Page]) -> dict[str, PageFiles]:
    files = {page.name: files_of(page) for page in pages}
    for name in host.main.running:
        plugin = host.plugins[name]
        files |= {page.name: files_of(page, name, plugin.folder) for page in plugin.manifest.pages if page in pages}
    return files


def _checked(router: APIRouter, earlier: Sequence[Route]) -> list[Route]:
    checked = []
    for route in router.routes:
        if not isinstance(route, Route):
            raise TypeError(f"{route} cannot be guarded: declare each route on the router itself.")
        required_role(route.endpoint)
        for other in earlier:
            if other.path_regex.match(route.path) and getattr(route, "methods", {""}) & getattr(other, "methods", {""}):
                raise Problem(
                    "The route {path} is taken.",
                    next_step="Begin it with /api/ and the plugin's name.",
                    path=route.path,
                )
        checked.append(route)
    return checked


def _guarded(route: Route, host: Host) -> Route:
    """A copy, as the module's own route serves every server in this process."""
    guarded = copy(route)
    guarded.app = GuardedRoute(route.app, route.endpoint, required_role(route.endpoint), host)
    return guarded
