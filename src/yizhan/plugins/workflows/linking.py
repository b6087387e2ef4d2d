"""Reads the workflows that one calls, and those that they call. It blocks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from yizhan.plugin import Phrase, Problem
from yizhan.plugins.workflows.graph import Graph
from yizhan.plugins.workflows.mistakes import BadGraph, unknown
from yizhan.plugins.workflows.node import NodeType
from yizhan.plugins.workflows.parsing import parse, text_of
from yizhan.plugins.workflows.validation import Inspection

DEEPEST_CALL = 5
"""Workflows inside one another, counting the outermost."""


@dataclass
class Linker:
    """For one reading, in which each file is checked once."""

    files: Callable[[], Mapping[str, Path]]
    types: Mapping[str, NodeType]
    _read: dict[str, Graph | Problem] = field(default_factory=dict)
    _endless: Problem | None = None
    """A cycle, or too deep a chain. It is a mistake of all the workflows on the way, and is told as it is."""

    def inspect(self, text: str, file: str, callers: tuple[str, ...] = ()) -> Inspection:
        return Inspection(parse(text, file), self.types, partial(self._find, (*callers, Path(file).stem)))

    def _find(self, callers: tuple[str, ...], name: str) -> Graph:
        if name in callers:
            self._endless = Problem(
                "A workflow may not run itself, even through others: {chain}.",
                next_step="Choose another workflow.",
                chain=" → ".join([*callers, name]),
            )
            raise self._endless
        if name not in self._read and len(callers) < DEEPEST_CALL:
            self._read[name] = self._load(callers, name)
        if isinstance(found := self._read.get(name), Problem):
            raise found
        if found is None or len(callers) + found.depth > DEEPEST_CALL:
            self._endless = Problem("Workflows may run one another {most} deep at most.", most=DEEPEST_CALL)
            raise self._endless
        return found

    def _load(self, callers: tuple[str, ...], name: str) -> Graph | Problem:
        if (path := self.files().get(name)) is None:
            return unknown(Phrase("There is no workflow {name!r}.", name=name[:80]), name, self.files())
        self._endless = None
        try:
            return self.inspect(text_of(path), path.name, callers).graph(path.name)
        except Problem as problem:
            why = problem.mistakes[0].told if isinstance(problem, BadGraph) else problem.phrase
            return self._endless or Problem("The workflow {name} has a mistake. {why:phrase}", name=name, why=why)
