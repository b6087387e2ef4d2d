"""What `yizhan doctor` says of single sign-on."""

from collections.abc import AsyncIterator

from yizhan.config.home import MAIN_SPACE
from yizhan.core.finding import Finding
from yizhan.plugin import Context, Hooks, Problem


def setup(context: Context) -> Hooks:
    async def check() -> AsyncIterator[Finding]:
        from yizhan.plugins.sign_on.providers import provider_named, provider_names

        for name in provider_names(context.settings()):
            try:
                yield Finding(f"sign-on {name}", "ok", await provider_named(name, context.settings(), context).check())
            except Problem as problem:
                yield Finding(f"sign-on {name}", "failed", str(problem))

    return Hooks(checks=[check] if context.name == MAIN_SPACE else [])
