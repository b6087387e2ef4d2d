"""The providers that the config names."""

from yizhan.channels.context import Network
from yizhan.config.settings import Settings
from yizhan.plugin import Phrase, Problem
from yizhan.plugins.sign_on.platforms import PLATFORMS
from yizhan.plugins.sign_on.provider import Provider

OIDC = "oidc"


def provider_names(settings: Settings) -> list[str]:
    return [*([OIDC] if settings.web.oidc else []), *settings.web.sign_on_with]


def provider_named(name: str, settings: Settings, network: Network) -> Provider:
    if name == OIDC and settings.web.oidc:
        from yizhan.plugins.sign_on.oidc import Oidc

        return Oidc(settings.web.oidc, network)
    channel = settings.channel(name) if name in settings.web.sign_on_with else None
    if channel is None or channel.type not in PLATFORMS:
        what = Phrase("Signing in with {name!r} is not set up.", name=name)
        raise Problem(
            what,
            next_step=Phrase(
                "web.sign_on_with takes ids of channels of the types {platforms}.", platforms=", ".join(PLATFORMS)
            ),
        )
    return PLATFORMS[channel.type](channel, network)
