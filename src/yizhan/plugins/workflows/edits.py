"""What the editor can do to a workflow's text. An edit changes the parsed file, and the difference is written."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from yizhan.config.loading import plain_whitespace
from yizhan.core.json import Json
from yizhan.plugin import Problem
from yizhan.plugins.workflows.parsing import DEFAULT_PORT, EDGE_KEYS, document_of, edge_keys, is_json
from yizhan.plugins.workflows.splicing import same, spliced
from yizhan.plugins.workflows.values import check_size

Name = Annotated[str, Field(min_length=1, max_length=500)]
Ends = tuple[str, str, str, str]
"""An edge's source and port, then its target and port."""


class Set(BaseModel):
    """Gives a key of a node, or of the file, its value. Null removes the key."""

    op: Literal["set"]
    node: Name | None = None
    path: list[Name] = Field(min_length=1, max_length=4)
    value: Any = None

    def apply(self, document: Json) -> None:
        _put(document if self.node is None else _node(document, self.node), self.path, self.value)


class Move(BaseModel):
    """With no position, the node is placed automatically."""

    op: Literal["move"]
    node: Name
    position: tuple[int, int] | None = None

    def apply(self, document: Json) -> None:
        node = _node(document, self.node)
        if self.position and isinstance(node.get("position"), dict):
            node["position"] |= dict(zip("xy", self.position, strict=True))
        else:
            _put(node, ["position"], self.position and list(self.position))


class AddNode(BaseModel):
    op: Literal["add"]
    node: Name
    type: Name
    config: Json = {}

    def apply(self, document: Json) -> None:
        _check_unused(document, self.node)
        _list(document, "nodes").append({"id": self.node, "type": self.type})
        _put(_node(document, self.node), ["config"], self.config or None)


class RemoveNode(BaseModel):
    """Its edges go with it."""

    op: Literal["remove"]
    node: Name

    def apply(self, document: Json) -> None:
        document["nodes"].remove(_node(document, self.node))
        _change_edges(document, lambda ends: None if self.node in (ends[0], ends[2]) else ends)


class RenameNode(BaseModel):
    op: Literal["rename"]
    node: Name
    to: Name

    def apply(self, document: Json) -> None:
        _check_unused(document, self.to)
        _node(document, self.node)["id"] = self.to
        new = {self.node: self.to}
        _change_edges(document, lambda e: (new.get(e[0], e[0]), e[1], new.get(e[2], e[2]), e[3]))


class RenamePort(BaseModel):
    """Moves the edges of a port that the node's config names. With no new name they are removed."""

    op: Literal["rename_port"]
    node: Name
    side: Literal["input", "output"]
    port: Name
    to: Name | None = None

    def apply(self, document: Json) -> None:
        def change(ends: Ends) -> Ends | None:
            if ends[:2] == (self.node, self.port) and self.side == "output":
                return (self.node, self.to, *ends[2:]) if self.to else None
            if ends[2:] == (self.node, self.port) and self.side == "input":
                return (*ends[:2], self.node, self.to) if self.to else None
            return ends

        _change_edges(document, change)


class Connect(BaseModel):
    """The edge is written as the file's last one is."""

    op: Literal["connect"]
    ends: tuple[Name, Name, Name, Name]

    def apply(self, document: Json) -> None:
        edges = _list(document, "edges")
        if self.ends not in map(_ends, edges):
            as_arrow = isinstance(edges[-1], str) if edges else "version" not in document
            edges.append(_edge(self.ends, like="" if as_arrow else {}))


class Disconnect(BaseModel):
    op: Literal["disconnect"]
    edge: Any
    """As it is written in the file."""

    def apply(self, document: Json) -> None:
        with suppress(ValueError):  # It may have gone with its node.
            _list(document, "edges").remove(self.edge)


class SetInput(BaseModel):
    """Adds one of the workflow's inputs, or changes facts of it, such as `required`. Null removes a fact."""

    op: Literal["set_input"]
    name: Name
    facts: dict[Literal["type", "required", "description", "default"], Any] = {}

    def apply(self, document: Json) -> None:
        declarations = list(_declarations(document))
        if not any(_place_of(self.name, declared) is not None for _, declared in declarations):
            for key, declared in declarations:
                if key == "global_vars" and isinstance(declared, list):
                    declared.append({"name": self.name})
        if not document.get("global_schema"):
            _put(document, ["global_schema"], {})
        schema = document["global_schema"]
        if _place_of(self.name, schema) is None:
            schema.update({self.name: {}}) if isinstance(schema, dict) else schema.append(self.name)
        for key, declared in _declarations(document):
            if (place := _place_of(self.name, declared)) is not None:
                self._state(declared, place, key)

    def _state(self, declared: Any, place: str | int, key: str) -> None:
        """In `global_schema`, and wherever else the file says something about the same fact."""
        was = declared[place]
        facts = was if isinstance(was, dict) else {"name" if isinstance(declared, list) else "description": was}
        for fact, value in self.facts.items():
            if key == "global_schema" or fact in facts or (key, fact) == ("required_inputs", "required"):
                _put(facts, [fact], value)
                declared[place] = facts


class RenameInput(BaseModel):
    """Its edges follow. With no new name, the input and its edges are removed."""

    op: Literal["rename_input"]
    name: Name
    to: Name | None = None

    def apply(self, document: Json) -> None:
        for _, declared in _declarations(document):
            if self.to and _place_of(self.to, declared) is not None:
                raise Problem("There is already an input {name!r}.", next_step="Choose another name.", name=self.to)
            if (place := _place_of(self.name, declared)) is None:
                continue
            if self.to is None:
                del declared[place]
            elif isinstance(declared, dict):
                _refill(declared, [(self.to if key == place else key, facts) for key, facts in declared.items()])
            else:
                declared[place] = declared[place] | {"name": self.to} if isinstance(declared[place], dict) else self.to
        for node in _nodes(document):
            if node.get("type") == "task_input":
                port = RenamePort(op="rename_port", node=_id(node), side="output", port=self.name, to=self.to)
                port.apply(document)


Edit = Annotated[
    Set | Move | AddNode | RemoveNode | RenameNode | RenamePort | Connect | Disconnect | SetInput | RenameInput,
    Field(discriminator="op"),
]


def edited(text: str, file: str, edits: Sequence[Edit]) -> str:
    """Blocks. Raises Problem, and never gives a text that says anything else than what was asked for."""
    text = text if is_json(file) else plain_whitespace(text)
    old = document_of(text, file)
    new = deepcopy(old)
    try:
        for edit in edits:
            check_size(edit.model_dump())
            edit.apply(new)
    except (AttributeError, TypeError):
        raise Problem("That part of the file has the wrong form.", next_step="Correct it in the file's text.") from None
    if same(old, new):
        return text
    for quoted in (False, True):
        with suppress(Problem, StopIteration, IndexError):
            written = spliced(text if old else "{}\n", old, new, is_json=is_json(file), quoted=quoted)
            if same(document_of(written, file), new):
                return written
    raise Problem(
        "That cannot be changed here without changing something else, such as a YAML anchor's other uses.",
        next_step="Change it in the file's text.",
    )


def _put(holder: Json, path: Sequence[str], value: Any) -> None:
    """A mapping goes with its last key. A new key of the file stands before its long lists."""
    key, *deeper = path
    if deeper:
        inner = holder[key] if isinstance(holder.get(key), dict) else {}
        _put(inner, deeper, value)
        value = inner or None
    if value is None:
        holder.pop(key, None)
    elif key in holder or "nodes" not in holder or key == "edges":
        holder[key] = value
    else:
        items, before = list(holder.items()), list(holder).index("nodes")
        _refill(holder, [*items[:before], (key, value), *items[before:]])


def _refill(mapping: Json, items: list[tuple[str, Any]]) -> None:
    mapping.clear()
    mapping.update(items)


def _list(document: Json, key: str) -> list[Any]:
    listed: list[Any] = document.get(key) or []
    document[key] = listed
    return listed


def _nodes(document: Json) -> list[Json]:
    return [node for node in document.get("nodes") or () if isinstance(node, dict)]


def _id(node: Json) -> str:
    return str(node.get("id")).strip()


def _node(document: Json, name: str) -> Json:
    if (found := next((node for node in _nodes(document) if _id(node) == name), None)) is None:
        raise Problem("There is no node {node!r}.", node=name)
    return found


def _check_unused(document: Json, name: str) -> None:
    if name in map(_id, _nodes(document)):
        raise Problem("There is already a node {node!r}.", next_step="Choose another id.", field="id", node=name)


def _ends(edge: Any) -> Ends | None:
    if not isinstance(keys := edge_keys(edge), dict):
        return None
    source, out, target, into = (DEFAULT_PORT if keys.get(k) in (None, "") else str(keys[k]).strip() for k in EDGE_KEYS)
    return source, out, target, into


def _edge(ends: Ends, like: Any) -> Any:
    """With an arrow if `like` has one and the names allow it, and otherwise with what else `like` holds."""
    arrow = " -> ".join(node if port == DEFAULT_PORT else f"{node}.{port}" for node, port in (ends[:2], ends[2:]))
    if isinstance(like, str) and _ends(arrow) == ends:
        return arrow
    kept = like if isinstance(like, dict) else {}
    before = (_ends(kept) if kept else None) or (None,) * 4
    return kept | {key: new for key, old, new in zip(EDGE_KEYS, before, ends, strict=True) if old != new}


def _change_edges(document: Json, change: Callable[[Ends], Ends | None]) -> None:
    """An edge for which it gives None is removed."""
    edges = []
    for edge in document.get("edges") or ():
        ends = _ends(edge)
        if ends is None or (changed := change(ends)) == ends:
            edges.append(edge)
        elif changed:
            edges.append(_edge(changed, like=edge))
    if document.get("edges"):
        document["edges"] = edges


def _declarations(document: Json) -> Iterator[tuple[str, Any]]:
    """Each list or mapping that names inputs, with its key."""
    starts = (node.get("config") or {} for node in _nodes(document) if node.get("type") == "task_input")
    places = [(document, "global_schema"), (document, "required_inputs"), *((each, "global_vars") for each in starts)]
    return ((key, holder[key]) for holder, key in places if holder.get(key))


def _place_of(name: str, declared: Any) -> str | int | None:
    if isinstance(declared, dict):
        return name if name in declared else None
    names = [str(each.get("name") if isinstance(each, dict) else each) for each in declared]
    return names.index(name) if name in names else None
