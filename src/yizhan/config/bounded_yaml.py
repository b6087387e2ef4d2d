"""A YAML reader that measures as it goes, since aliases can make a small file expand without bound."""

from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import AliasEvent
from ruamel.yaml.nodes import MappingNode, ScalarNode

DEEPEST = 50
LARGEST_EXPANDED = 4_000_000
"""In characters, with every alias written out."""
_COST_OF_A_VALUE = 20

NOT_YAML = (YAMLError, ValueError, TypeError, LookupError, AttributeError, OverflowError, AssertionError)
"""The library lets all of these out, for odd tags, escapes and directives."""


class TooLarge(ValueError):
    pass


def bounded_yaml(kind: str = "rt") -> YAML:
    """Its `load` raises TooLarge before anything is built."""
    yaml = YAML(typ=kind, pure=True)
    yaml.Composer = _Measuring
    return yaml


class _Measuring(Composer):
    def __init__(self, loader: Any = None) -> None:
        super().__init__(loader)
        self._open = 0
        self._measured: dict[int, tuple[int, int]] = {}
        """The size and depth of each finished node."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self._open > DEEPEST:
            raise TooLarge
        is_alias = self.parser.check_event(AliasEvent)
        self._open += 1
        node = super().compose_node(parent, index)
        self._open -= 1
        if not is_alias:
            self._measured[id(node)] = self._measure(node)
        elif id(node) not in self._measured:  # It stands inside what it names.
            raise TooLarge
        return node

    def _measure(self, node: Any) -> tuple[int, int]:
        if isinstance(node, ScalarNode):
            return _COST_OF_A_VALUE + len(node.value), 0
        inside = [each for pair in node.value for each in pair] if isinstance(node, MappingNode) else node.value
        measures = [self._measured[id(each)] for each in inside]
        size = _COST_OF_A_VALUE + sum(size for size, _ in measures)
        depth = 1 + max((depth for _, depth in measures), default=0)
        if size > LARGEST_EXPANDED or depth > DEEPEST:
            raise TooLarge
        return size, depth
