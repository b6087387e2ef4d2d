"""Finds every mistake that can be seen before a graph runs, and names its node and port."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

from yizhan.core.json import Json
from yizhan.plugin import Phrase, Problem
from yizhan.plugins.workflows.graph import DONE, TRIGGER, WHEN, Edge, Graph, Input, Node
from yizhan.plugins.workflows.mistakes import BadGraph, Mistake, field_of, unknown
from yizhan.plugins.workflows.node import CALLED, Named, NodeType
from yizhan.plugins.workflows.nodes import CALLERS, node_types
from yizhan.plugins.workflows.parsing import DEFAULT_PORT, EdgeModel, NodeModel, Written, misspelt, parse

EDITORS_KEYS = ("name", "color", "inputs", "outputs", "configSchema")
LARGEST_CALLED = 2_000_000
"""Characters, for all the workflows that one runs, each counted wherever it is called."""
NOT_CONNECTED = Phrase("Nothing gives it. Connect it to another node.")

FindFlow = Callable[[str], Graph]
"""Gives the workflow that a node calls by this name, or raises Problem."""


def no_flows(name: str) -> Graph:
    raise Problem("There is no workflow {name!r}.", name=name[:80])


@dataclass
class NodeShape:
    """What one node's type and config make of it."""

    config: Json = field(default_factory=dict)
    declares: Collection[Named] = ()
    inputs: list[str] = field(default_factory=list)
    typed: Collection[str] = ()
    """The inputs that its config may give instead."""
    takes_any: bool = False
    outputs: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    calls: Graph | None = None
    sound: bool = True
    """If it is not, some of its ports are unknown, so its edges are not blamed as well."""


def graph_from(text: str, file: str, added: tuple[NodeType, ...] = (), find: FindFlow = no_flows) -> Graph:
    """Raises Problem."""
    return Inspection(parse(text, file), node_types(added), find).graph(file)


class Inspection:
    """As much of a graph as can be made out, with its mistakes."""

    def __init__(self, written: Written, types: Mapping[str, NodeType], find: FindFlow) -> None:
        self.written, self._types, self._find = written, types, find
        self.mistakes = list(written.mistakes)
        self._fed: dict[str, set[str]] = defaultdict(set)
        for edge in written.edges.values():
            self._fed[edge.target].add(edge.target_port)
        self.shapes: dict[str, NodeShape] = {}
        for node in written.nodes:
            if node.id in self.shapes:
                self._blame(node.id, Problem("Two nodes have this id.", next_step="Rename one.", field="id"))
            else:
                self.shapes[node.id] = self._shape(node)
        self.edges: dict[int, Edge] = {}
        for place, edge in written.edges.items():
            try:
                self.edges[place] = self._edge(edge)
            except Problem as problem:
                self.mistakes.append(Mistake(problem.phrase, edge=place, where=Phrase("edge {edge}", edge=str(edge))))
        self.mistakes += [*self._unconnected(), *self._cycle()]
        if sum(shape.calls.size for shape in self.shapes.values() if shape.calls) > LARGEST_CALLED:
            too_large = Phrase("The workflows that it runs are over {most:,} characters together.", most=LARGEST_CALLED)
            self.mistakes.append(Mistake(too_large))

    def graph(self, file: str) -> Graph:
        """Raises BadGraph."""
        if self.mistakes:
            raise BadGraph(file, self.mistakes)
        incoming: dict[str, list[Edge]] = defaultdict(list)
        outgoing: dict[str, list[Edge]] = defaultdict(list)
        for edge in self.edges.values():
            incoming[edge.target].append(edge)
            outgoing[edge.source].append(edge)
        nodes = []
        for node in self.written.nodes:
            shape, edges = self.shapes[node.id], (tuple(incoming[node.id]), tuple(outgoing[node.id]))
            nodes.append(
                Node(node.id, node.type, node.name, shape.config, node.retries, node.timeout, *edges, shape.calls)
            )
        top = self.written.top
        return Graph(Path(file).stem, top.description.strip(), tuple(top.allow), top.timeout, self.inputs, tuple(nodes))

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        facts: dict[str, Json] = defaultdict(dict)
        in_nodes = [each for shape in self.shapes.values() for each in shape.declares]
        for each in (*in_nodes, *self.written.top.required_inputs, *self.written.top.global_schema):
            facts[each.name] |= each.model_dump(exclude_defaults=True)
        merged = [Named(**each) for each in facts.values()]
        return tuple(Input(n.name, n.type.strip().lower(), n.required, n.description, n.default) for n in merged)

    def _blame(self, node: str, problem: Problem) -> None:
        where = Phrase("node {node}, {key}", key=field_of(problem)) if field_of(problem) else Phrase("node {node}")
        self.mistakes.append(Mistake(problem.phrase, node, field=field_of(problem), where=where.filled(node=node)))

    def _shape(self, node: NodeModel) -> NodeShape:
        if (kind := self._types.get(node.type)) is None:
            what = Phrase("There is no type {kind!r}.", kind=node.type)
            self._blame(node.id, unknown(what, node.type, sorted(self._types)))
            return NodeShape(sound=False)
        # Editors save an empty text for whatever was left blank, but comparing with one means something.
        given = {key: v for key, v in node.config.items() if v is not None and (v != "" or key == "var_b")}
        config = {key: value for key, value in given.items() if key in kind.parameters}
        if node.type == "task_input" and not config.get("global_vars"):
            top = self.written.top
            config["global_vars"] = [each.name for each in (*top.global_schema, *top.required_inputs)]
        checked, problems = self._checked(node, kind, config)
        shape = NodeShape(
            config, checked.get("global_vars", ()), list(kind.inputs), kind.inputs, calls=checked.get(CALLED)
        )
        try:
            shape.outputs = list(dict.fromkeys(kind.outputs(checked)))
            more = kind.more_inputs(checked)
            shape.inputs, shape.takes_any = list(dict.fromkeys([*kind.inputs, *(more or ())])), more is None
            shape.needs = [*(name for name in kind.required if name not in config), *kind.needs(checked)]
        except Problem as problem:
            problems.append(problem)
        except LookupError:
            if not problems:  # Otherwise its ports depend on a key that has been blamed already.
                raise
        for each in problems:
            self._blame(node.id, each)
        shape.sound = not problems
        return shape

    def _checked(self, node: NodeModel, kind: NodeType, config: Json) -> tuple[Json, list[Problem]]:
        checked: Json = {}
        problems = [*misspelt(node.config, [*kind.parameters, *EDITORS_KEYS])]
        for key in kind.parameters:
            try:
                if key in config and (key != "template" or key not in self._fed[node.id]):
                    checked[key] = kind.checked(key, config[key])
                    if key == "flow" and node.type in CALLERS:
                        checked[CALLED] = self._find(checked[key])
                elif key in kind.required and key not in kind.inputs:
                    raise Problem("This needs a value.")
            except Problem as problem:
                problems.append(Problem(problem.phrase, field=key))
        return checked, problems

    def _edge(self, written: EdgeModel) -> Edge:
        for end in (written.source, written.target):
            if end not in self.shapes:
                raise unknown(Phrase("There is no node {node!r}.", node=end), end, self.shapes)
        source, target = self.shapes[written.source], self.shapes[written.target]
        out, into, inputs = written.source_port, written.target_port, [*target.inputs, TRIGGER, WHEN]
        if into == DEFAULT_PORT and into not in inputs:
            into = TRIGGER
        if target.sound and not target.takes_any and into not in inputs:
            raise unknown(
                Phrase("The node {node} has no input {port!r}.", node=written.target, port=into), into, inputs
            )
        if out not in source.outputs:
            if out == DEFAULT_PORT and into in (TRIGGER, WHEN):
                out = DONE
            elif out == DEFAULT_PORT and len(source.outputs) == 1:
                (out,) = source.outputs
            elif out.capitalize() in ("True", "False") and out.capitalize() in source.outputs:
                out = out.capitalize()
            elif source.sound:
                what = Phrase("The node {node} has no output {port!r}.", node=written.source, port=out)
                raise unknown(what, out, source.outputs)
        return Edge(written.source, out, written.target, into, into == WHEN or WHEN not in self._fed[written.target])

    def _unconnected(self) -> Iterator[Mistake]:
        for node, shape in self.shapes.items():
            for port in dict.fromkeys(shape.needs) if shape.sound else ():
                if port not in self._fed[node]:
                    typed = port in shape.typed
                    advice = Phrase("Nothing gives it. Connect it, or give it a value.") if typed else NOT_CONNECTED
                    yield Mistake(
                        advice, node, field=port, where=Phrase("node {node}, input {port}", node=node, port=port)
                    )

    def _cycle(self) -> Iterator[Mistake]:
        order = TopologicalSorter[str]()
        for edge in self.edges.values():
            order.add(edge.target, edge.source)
        try:
            order.prepare()
        except CycleError as error:
            around, places = error.args[1], {(edge.source, edge.target): place for place, edge in self.edges.items()}
            last = max(places[pair] for pair in pairwise(around))
            message = Phrase(
                "It closes a cycle: {nodes}. Remove an edge. To repeat steps, use a loop (for_each).",
                nodes=" → ".join(around),
            )
            yield Mistake(message, edge=last, where=Phrase("edge {edge}", edge=str(self.written.edges[last])))
