"""XML with its namespaces dropped, so that the strict and transitional kinds of Office file read alike."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from yizhan.core.language import Phrase
from yizhan.documents.containers import damaged

Handlers = Mapping[str, Callable[[Element], None]]

_RELATIONSHIPS = ("officeDocument/2006/relationships", "officeDocument/relationships")


def parse_xml(data: bytes | str, each: Handlers | None = None) -> Element:
    """An element named in `each` is handed over once it is whole and then emptied, which keeps a long sheet small."""
    builder, handlers = TreeBuilder(), each or {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        builder.start(_local(tag), {_local(name): value for name, value in attributes.items()})

    def end(tag: str) -> None:
        element = builder.end(_local(tag))
        if handler := handlers.get(element.tag):
            handler(element)
            element.clear()

    def refuse_entity(*_: object) -> None:
        raise damaged(Phrase("its XML declares entities"))

    parser = expat.ParserCreate(namespace_separator="}")
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, builder.data
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError) as error:
        raise damaged(Phrase("its XML is broken: {reason:phrase}", reason=error)) from None
    return builder.close()


@lru_cache(4096)
def _local(name: str) -> str:
    namespace, _, local = name.rpartition("}")
    # A slide has both an id and a relationship's id.
    return f"r:{local}" if namespace.endswith(_RELATIONSHIPS) else local


def attribute(element: Element | None, path: str, name: str = "val") -> str | None:
    """None if there is nothing at the path, and empty if what is there lacks the attribute."""
    found = None if element is None else element.find(path)
    return None if found is None else found.get(name, "")


def is_on(value: str | None) -> bool:
    """For a switch that is on by being there, unless it says otherwise."""
    return value not in (None, "0", "false", "off")


def is_true(value: str | None) -> bool:
    return value in ("1", "true")


def integer(value: str | None, default: int = 0) -> int:
    try:
        return int(value) if value else default
    except ValueError:
        return default


def outermost(element: Element, *tags: str) -> Iterator[Element]:
    """These elements, through any wrappers. A `Fallback` repeats its sibling for older programs."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag != "Fallback":
            yield from outermost(child, *tags)
