"""The workflows in `<home>/flows`, by name. Everything here blocks."""

from pathlib import Path

from yizhan.config.home import Home
from yizhan.core.readers import Person
from yizhan.plugin import Problem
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


def files_in(home: Home) -> dict[str, Path]:
    found = sorted((home.path / "flows").glob("[!.]*"), reverse=True)
    return dict(sorted({path.stem: path for path in found if path.suffix.lower() in SUFFIXES}.items()))


def load(home: Home, name: str) -> Graph:
    """For the operator, who may start any. Raises Problem."""
    from yizhan.plugins.workflows.validation import read_graph

    if (path := files_in(home).get(name)) is None:
        raise Problem(f"There is no workflow {name[:80]!r}.", next_step=f"Put its file in {home.path / 'flows'}.")
    return read_graph(path)


def load_for(person: Person, home: Home, name: str) -> Graph:
    """Only an owner is told what is wrong with a file. Raises Problem."""
    try:
        graph = load(home, name)
    except Problem:
        if person.owner:
            raise
        raise NoSuchFlow(name) from None
    if not (person.owner or "*" in graph.allow or person.readers.may_see(named(graph.allow))):
        raise NoSuchFlow(name)
    return graph


def offered_to(person: Person, home: Home) -> list[Graph]:
    """Files with mistakes are left out."""
    graphs = []
    for name in files_in(home):
        try:
            graphs.append(load_for(person, home, name))
        except Problem:
            continue
    return graphs
