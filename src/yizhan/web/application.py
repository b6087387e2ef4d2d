"""Gathers every route behind its guard."""

from copy import copy
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.routing import APIRoute, APIWebSocketRoute

from yizhan.web import completions, hooks, live, metrics, reference, sessions, shell
from yizhan.web.errors import explain_errors
from yizhan.web.guard import GuardedRoute
from yizhan.web.host import Host
from yizhan.web.passwords import Passwords
from yizhan.web.request_context import AppContext, required_role
from yizhan.web.routes import discover
from yizhan.web.security_middleware import SecurityMiddleware


def build_app(host: Host) -> FastAPI:
    # FastAPI's own documentation pages would need no sign-in, and load scripts from outside.
    app = FastAPI(title="Yizhan", version=version("yizhan"), openapi_url=None, redirect_slashes=False)
    app.state.site = AppContext(host, Passwords(host.main.clock))
    routers = [module.router for module in (hooks, shell, sessions, live, completions, metrics, reference)]
    for router in (*routers, *(subject.router for subject in discover().values())):
        for route in router.routes:
            if not isinstance(route, APIRoute | APIWebSocketRoute):
                raise TypeError(f"{route} cannot be guarded: declare routes on the subject's own router.")
            app.router.routes.append(_guarded(route, host))
    explain_errors(app, host.main.secrets)
    app.add_middleware(SecurityMiddleware, settings=host.main.settings)
    return app


def _guarded(route: APIRoute | APIWebSocketRoute, host: Host) -> APIRoute | APIWebSocketRoute:
    """A copy, as the module's own route serves every server in this process."""
    guarded = copy(route)
    guarded.app = GuardedRoute(route.app, route.endpoint, required_role(route.endpoint), host)
    return guarded
