"""The workflows in `<home>/flows`, by name. Everything here blocks."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from yizhan.core.frozen import frozen
from yizhan.core.readers import Person
from yizhan.plugin import Context, Problem
from yizhan.plugins.workflows.graph import Graph
from yizhan.tools.access import named

if TYPE_CHECKING:
    from yizhan.plugins.workflows.validation import Inspection

SUFFIXES = (".json", ".yaml", ".yml")


class NoSuchFlow(Problem):
    """Says the same whether or not the workflow exists."""

    def __init__(self, name: str) -> None:
        super().__init__(
            "There is no workflow {name!r} that you may start.",
            next_step="It must be a file in the home's `flows` folder, whose `allow` names you.",
            name=name[:80],
        )


@frozen
class FlowFolder:
    context: Context

    @property
    def path(self) -> Path:
        return self.context.home.path / "flows"

    def files(self) -> dict[str, Path]:
        return files_in(self.path)

    def inspect(self, text: str, file: str, beside: Path | None = None) -> "Inspection":
        """The workflows that it calls are looked for `beside` it first. Raises Problem if it cannot be parsed."""
        from yizhan.plugins.workflows.linking import Linker
        from yizhan.plugins.workflows.node import NodeType
        from yizhan.plugins.workflows.nodes import node_types

        def files() -> dict[str, Path]:
            return self.files() | (files_in(beside) if beside else {})

        return Linker(files, node_types(self.context.hooks.provided(NodeType))).inspect(text, file)

    def read(self, path: Path) -> Graph:
        """Any file. Raises Problem."""
        from yizhan.plugins.workflows.parsing import text_of

        return self.inspect(text_of(path), path.name, path.parent).graph(path.name)

    def load(self, name: str) -> Graph:
        """For the operator, who may start any. Raises Problem."""
        if (path := self.files().get(name)) is None:
            raise Problem(
                "There is no workflow {name!r}.",
                next_step="Make it in the console, or put its file in the home's `flows` folder.",
                name=name[:80],
            )
        return self.read(path)

    def load_for(self, person: Person, name: str) -> Graph:
        """Only an owner is told what is wrong with a file. Raises Problem."""
        try:
            graph = self.load(name)
        except Problem:
            if person.owner:
                raise
            raise NoSuchFlow(name) from None
        if not _admits(graph, person):
            raise NoSuchFlow(name)
        if not all(_admits(called, person) for called in graph.called.values()):
            raise Problem(
                "{name} runs another workflow that you may not start.",
                next_step="Ask an owner to add you to that one's `allow` too.",
                name=name,
            )
        return graph

    def offered_to(self, person: Person) -> list[Graph]:
        """Files with mistakes are left out."""
        graphs = []
        for name in self.files():
            with suppress(Problem):
                graphs.append(self.load_for(person, name))
        return graphs


def files_in(folder: Path) -> dict[str, Path]:
    found = sorted(folder.glob("[!.]*"), reverse=True)
    return dict(sorted({path.stem: path for path in found if path.suffix.lower() in SUFFIXES}.items()))


def _admits(graph: Graph, person: Person) -> bool:
    return person.owner or "*" in graph.allow or person.readers.may_see(named(graph.allow))
