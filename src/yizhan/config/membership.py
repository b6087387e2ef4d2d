"""Changes to `people` for `edit_config`, one member at a time, so that the others keep their comments and variables."""

from typing import Any

from yizhan.core.errors import Problem


def add_member(document: Any, group: str | None, identity: str) -> None:
    """To the owners, if `group` is None. A group is made with its first member."""
    members = _members(document, group)
    if identity not in members:
        members.append(identity)


def remove_member(document: Any, group: str | None, identity: str) -> None:
    members = _members(document, group)
    if identity not in members:
        raise Problem(
            "{identity} is not written in that list.",
            next_step="If it comes from a variable, change that variable.",
            identity=identity,
        )
    while identity in members:
        members.remove(identity)


def remove_group(document: Any, group: str) -> None:
    groups = _child(_child(document, "people", {}), "groups", {})
    if _key(groups, group) not in groups:
        raise Problem("There is no group {group!r}.", next_step="Reload the list.", group=group)
    del groups[_key(groups, group)]


def _members(document: Any, group: str | None) -> Any:
    people = _child(document, "people", {})
    holder = people if group is None else _child(people, "groups", {})
    key = _key(holder, group or "owners")
    members = _child(holder, key, [])
    # Through a YAML anchor, joining a group could also make someone an owner.
    if getattr(members, "anchor", None) and members.anchor.value:
        holder[key] = list(members)
    return holder[key]


def _child(node: Any, key: object, empty: object) -> Any:
    if node.get(key) is None:
        node[key] = empty
    if not isinstance(node[key], type(empty)):
        raise Problem(
            "`{key}` in config.yaml is not written out as a list or section.", next_step="Edit it there.", key=key
        )
    return node[key]


def _key(node: Any, name: str) -> object:
    """YAML reads a name such as 2026 as a number."""
    return next((key for key in node if str(key) == name), name)
