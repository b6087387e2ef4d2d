// Which ports each node shows, how large that makes it, and where it stands if the file does not say.

import dagre from "@dagrejs/dagre";
import { portName } from "./names";
import { DONE, type FlowNode, type Graph, type Palette, WHEN } from "./types";

export interface Point {
  x: number;
  y: number;
}

export interface Box {
  node: FlowNode;
  inputs: string[];
  outputs: string[];
  width: number;
  height: number;
}

/** Inputs that are mostly typed, and so are drawn only once connected. The node's form offers them all. */
const SELDOM_CONNECTED: Record<string, string[]> = {
  send_message: ["chat", "files"],
  agent_loop: ["target_files", "task_done_info"],
  tool_call: ["arguments"],
  image_generator: ["source_image", "api_key"],
  template_renderer: ["template"],
  message_card_builder: ["role"],
  if_else_router: ["var_b"],
  wait: ["seconds", "until"],
};
const ROW = 22;
const HEAD = 48;
const GAP = 30;

export const endsOf = (graph: Graph) => graph.edges.flatMap(({ ends }) => ends ?? []);

export function boxesOf(graph: Graph, palette: Palette, across: boolean, editable: boolean): Box[] {
  const edges = endsOf(graph);
  return graph.nodes.map((node) => {
    const tool = palette.tools.find(({ name }) => node.type === "tool_call" && name === node.config.tool);
    const blamed = graph.mistakes.filter((each) => each.node === node.id).map(({ field }) => field);
    const usual = node.inputs.filter((port) => !SELDOM_CONNECTED[node.type]?.includes(port) || blamed.includes(port));
    const inputs = new Set([
      ...usual,
      ...(tool?.fields.filter(({ required }) => required).map(({ name }) => name) ?? []),
      ...edges.filter(({ target }) => target === node.id).map(({ target_port }) => target_port),
      ...(editable && node.type !== "task_input" ? [WHEN] : []),
    ]);
    const outputs = new Set([
      ...node.outputs,
      ...edges.filter(({ source }) => source === node.id).map(({ source_port }) => source_port),
      ...(editable && !node.outputs.length && node.type !== "task_output" ? [DONE] : []),
    ]);
    const box = { node, inputs: [...inputs], outputs: [...outputs] };
    if (across) return { ...box, width: 230, height: HEAD + 6 + ROW * Math.max(inputs.size, outputs.size) };
    const row = (ports: string[], side: "input" | "output") =>
      ports.reduce((sum, port) => sum + 18 + widthOf(portName(node.type, port, side)), 16);
    const width = Math.max(210, row(box.inputs, "input"), row(box.outputs, "output"));
    return { ...box, width, height: HEAD + ROW * (Math.sign(inputs.size) + Math.sign(outputs.size)) };
  });
}

/** Roughly, as a port's label is drawn. */
const widthOf = (text: string) =>
  Math.min(
    120,
    [...text].reduce((sum, letter) => sum + (letter > "\u2e7f" ? 12 : 6.5), 0),
  );

/** A file from another editor may place its nodes from left to right. */
export function runsAcross(graph: Graph) {
  const places = new Map(graph.nodes.map(({ id, position }) => [id, position]));
  if (graph.nodes.some(({ position }) => !position)) return false;
  const extent = (axis: 0 | 1) =>
    endsOf(graph).reduce(
      (sum, e) => sum + (places.get(e.target)?.[axis] ?? 0) - (places.get(e.source)?.[axis] ?? 0),
      0,
    );
  return extent(0) > 1.5 * Math.abs(extent(1));
}

export interface Arrangement {
  placed: Map<string, Point>;
  /** For edges that pass other nodes: the points to go through, by `wayOf`. */
  detours: Map<string, Point[]>;
}

/** A detour is only good while the nodes at its ends stand where they did. */
export const wayOf = (from?: Point, to?: Point) => `${from?.x},${from?.y} ${to?.x},${to?.y}`;

/** Gives a place to each node that has none, in the file or in `placed`, where it covers no other. */
export function placeRest(boxes: Box[], graph: Graph, across: boolean, { placed, detours }: Arrangement) {
  const placeOf = ({ node }: Box) =>
    node.position ? { x: node.position[0], y: node.position[1] } : placed.get(node.id);
  if (boxes.every(placeOf)) return;
  const drawing = new dagre.graphlib.Graph();
  drawing.setGraph({ rankdir: across ? "LR" : "TB", nodesep: GAP, edgesep: GAP, ranksep: across ? 80 : 44 });
  for (const [at, { width, height }] of boxes.entries()) drawing.setNode(`${at}`, { width, height });
  const numbers = new Map(boxes.map(({ node }, at) => [node.id, `${at}`]));
  const edges = endsOf(graph);
  for (const { source, target } of edges) drawing.setEdge(numbers.get(source) ?? "", numbers.get(target) ?? "", {});
  if (!edges.length)
    for (let at = 1; at < boxes.length; at++)
      drawing.setEdge(`${at - 1}`, `${at}`, { minlen: boxes.length > 2 ? 1 : 6 });
  dagre.layout(drawing);
  const corner = (number: string) => {
    const { x = 0, y = 0, width, height } = drawing.node(number);
    return { x: Math.round(x - width / 2), y: Math.round(y - height / 2) };
  };
  for (const edge of drawing.edges()) {
    const points: Point[] = drawing.edge(edge).points ?? [];
    if (points.length > 3) detours.set(wayOf(corner(edge.v), corner(edge.w)), points.slice(1, -1));
  }
  for (const [at, box] of boxes.entries()) {
    if (placeOf(box)) continue;
    const place = corner(`${at}`);
    const covers = (other: Box) => {
      const there = placeOf(other);
      const near = (axis: "x" | "y", size: "width" | "height") =>
        there && place[axis] < there[axis] + other[size] + 8 && there[axis] < place[axis] + box[size] + 8;
      return near("x", "width") && near("y", "height");
    };
    while (boxes.some(covers)) place[across ? "y" : "x"] += GAP;
    placed.set(box.node.id, place);
  }
}
