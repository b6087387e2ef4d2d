"""Brings one machine's config.yaml and the cluster's together, key by key. Variables stay as they are written."""

from collections.abc import Mapping
from typing import Any

from yizhan.config.editing import edited_text, set_keys
from yizhan.config.live import LiveConfig
from yizhan.config.loading import ConfigError, parse_yaml
from yizhan.core.frozen import frozen

NAME = "The cluster's config"
OWN_WEB_KEYS = ("host", "port")
"""These and `database` belong to one machine, and never leave it."""


@frozen
class Merged:
    here: str
    cluster: str
    lost: bool = False
    """Whether a value of this machine's gave way to the cluster's."""


def merge(config: LiveConfig, here: str, cluster: str, here_before: str | None, cluster_before: str | None) -> Merged:
    """`here` is valid. Raises ConfigError if the cluster's is not valid on this machine."""
    ours = _shared_part(here)
    # A file with nothing to share is a new machine's, and not a wish to empty every other.
    edited = bool(ours) and here != here_before
    if not cluster or (edited and cluster == cluster_before):
        return Merged(here, ours)
    if ours and not edited and cluster == cluster_before:
        return Merged(here, cluster)
    if edited and cluster_before is not None:
        clashes: list[str] = []
        both = edited_text(cluster, NAME, lambda it: _apply(_values(cluster_before), _values(ours), it, clashes))
        try:
            return Merged(_for_machine(config, both, here), both, bool(clashes))
        except ConfigError:
            pass  # Two valid edits can make an invalid whole.
    if _values(ours) == _values(cluster):
        return Merged(here if edited else _for_machine(config, cluster, here), cluster)
    return Merged(_for_machine(config, cluster, here), cluster, lost=edited)


def _values(text: str) -> Any:
    return parse_yaml(text, NAME, keep_quotes=True)


def _own_keys(document: Mapping[str, Any]) -> dict[str, object]:
    web = document.get("web") or {}
    return {"database": document.get("database")} | {f"web.{key}": web[key] for key in OWN_WEB_KEYS if key in web}


def _shared_part(text: str) -> str:
    def remove_own(document: Any) -> None:
        set_keys(document, dict.fromkeys(_own_keys(document)))
        if not document.get("web"):
            document.pop("web", None)

    shared = edited_text(text, NAME, remove_own)
    return shared if _values(shared) else ""


def _for_machine(config: LiveConfig, shared: str, here: str) -> str:
    text = edited_text(shared, NAME, lambda document: set_keys(document, _own_keys(_values(here))))
    config.parse(text, NAME)
    return text


def _apply(before: Mapping[str, Any], ours: Mapping[str, Any], theirs: Any, clashes: list[str]) -> None:
    """Makes our changes in their document. A list is one value."""
    for key in dict.fromkeys([*ours, *before]):
        old, mine, other = before.get(key), ours.get(key), theirs.get(key)
        if mine in (old, other):
            continue
        if isinstance(mine, dict) and isinstance(other, dict):
            _apply(old if isinstance(old, dict) else {}, mine, other, clashes)
        elif other != old:
            clashes.append(key)
        elif mine is None:
            del theirs[key]
        else:
            theirs[key] = mine
