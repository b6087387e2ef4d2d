"""Which proxy, if any, a request goes through."""

import re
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
    host, named = url.host or "", getproxies_environment()
    proxy = named.get(url.scheme.replace("ws", "http")) or named.get("all")
    if not proxy or is_this_machine(host) or proxy_bypass(host):
        return None
    # Names are always resolved at a SOCKS proxy: where one is needed, the local DNS often cannot be trusted.
    return re.sub(r"^socks(5h)?://", "socks5://", proxy) if "://" in proxy else f"http://{proxy}"


def is_socks(proxy: str) -> bool:
    return proxy.startswith("socks")
