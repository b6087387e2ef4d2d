"""Gathers every route behind its guard."""

import pkgutil
from copy import copy
from importlib import import_module
from importlib.metadata import version

from fastapi import APIRouter, FastAPI
from fastapi.routing import APIRoute, APIWebSocketRoute
from starlette.routing import BaseRoute

from yizhan.plugin_system.discovery import supervised
from yizhan.web import completions, hooks, live, metrics, reference, routes, sessions, shell
from yizhan.web.errors import explain_errors
from yizhan.web.guard import GuardedRoute
from yizhan.web.host import Host
from yizhan.web.pages import menu
from yizhan.web.passwords import Passwords
from yizhan.web.request_context import AppContext, required_role
from yizhan.web.security_middleware import SecurityMiddleware


def build_app(host: Host) -> FastAPI:
    # FastAPI's own documentation pages would need no sign-in, and load scripts from outside.
    app = FastAPI(title="Yizhan", version=version("yizhan"), openapi_url=None, redirect_slashes=False)
    own = [import_module(f"{routes.__name__}.{each.name}") for each in pkgutil.iter_modules(routes.__path__)]
    for module in (hooks, shell, sessions, live, completions, metrics, reference, *own):
        app.router.routes += _guarded_routes(module.router, host)
    served = []
    for plugin in (host.plugins[name] for name in host.main.running):
        with supervised(host.main, plugin.manifest.name):
            if plugin.manifest.routes:
                app.router.routes += _guarded_routes(plugin.load(plugin.manifest.routes), host)
            served.append(plugin.manifest)
    app.state.site = AppContext(host, Passwords(host.main.clock), menu((module.PAGE for module in own), served))
    explain_errors(app, host.main.secrets)
    app.add_middleware(SecurityMiddleware, settings=host.main.settings)
    return app


def _guarded_routes(router: APIRouter, host: Host) -> list[BaseRoute]:
    return [_guarded(route, host) for route in router.routes]


def _guarded(route: BaseRoute, host: Host) -> BaseRoute:
    """A copy, as the module's own route serves every server in this process."""
    if not isinstance(route, APIRoute | APIWebSocketRoute):
        raise TypeError(f"{route} cannot be guarded: declare each route on the router itself.")
    guarded = copy(route)
    guarded.app = GuardedRoute(route.app, route.endpoint, required_role(route.endpoint), host)
    return guarded
