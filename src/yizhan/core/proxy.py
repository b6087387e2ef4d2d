"""Which proxy, if any, a request goes through."""

from ipaddress import ip_address
from urllib.request import getproxies_environment, proxy_bypass

from yarl import URL


def is_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def proxy_for(url: URL) -> str | None:
    """The proxy that the environment names, but never for this machine, whatever NO_PROXY leaves out."""
    host = url.host or ""
    proxy = None if is_this_machine(host) else getproxies_environment().get(url.scheme.replace("ws", "http"))
    if not proxy or proxy_bypass(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
