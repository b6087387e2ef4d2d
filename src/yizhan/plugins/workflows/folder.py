"""The workflows in `<home>/flows`, by name. Everything here blocks."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from yizhan.core.readers import Person
from yizhan.plugin import Context, Problem
from yizhan.plugins.workflows.graph import Graph
from yizhan.tools.access import named

SUFFIXES = (".json", ".yaml", ".yml")


class NoSuchFlow(Problem):
    """Says the same whether or not the workflow exists."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"There is no workflow {name[:80]!r} that you may start.",
            next_step="It must be a file in the home's `flows` folder, whose `allow` names you.",
        )


@dataclass(frozen=True)
class FlowFolder:
    context: Context

    @property
    def path(self) -> Path:
        return self.context.home.path / "flows"

    def files(self) -> dict[str, Path]:
        found = sorted(self.path.glob("[!.]*"), reverse=True)
        return dict(sorted({path.stem: path for path in found if path.suffix.lower() in SUFFIXES}.items()))

    def read(self, path: Path) -> Graph:
        """Any file. Raises Problem."""
        from yizhan.plugins.workflows.node import NodeType
        from yizhan.plugins.workflows.validation import read_graph

        return read_graph(path, tuple(self.context.hooks.provided(NodeType)))

    def load(self, name: str) -> Graph:
        """For the operator, who may start any. Raises Problem."""
        if (path := self.files().get(name)) is None:
            raise Problem(f"There is no workflow {name[:80]!r}.", next_step=f"Put its file in {self.path}.")
        return self.read(path)

    def load_for(self, person: Person, name: str) -> Graph:
        """Only an owner is told what is wrong with a file. Raises Problem."""
        try:
            graph = self.load(name)
        except Problem:
            if person.owner:
                raise
            raise NoSuchFlow(name) from None
        if not (person.owner or "*" in graph.allow or person.readers.may_see(named(graph.allow))):
            raise NoSuchFlow(name)
        return graph

    def offered_to(self, person: Person) -> list[Graph]:
        """Files with mistakes are left out."""
        graphs = []
        for name in self.files():
            with suppress(Problem):
                graphs.append(self.load_for(person, name))
        return graphs
