// What the editor's parts share, and the edits that take more than one step.

import { signal } from "@preact/signals";
import type { CanvasActions, Selection } from "./canvas";
import type { Draft } from "./draft";
import { endsOf, type Point } from "./layout";
import {
  asText,
  DONE,
  type Edit,
  type FlowNode,
  type Outline,
  type Palette,
  TRIGGER,
  type Values,
  WHEN,
} from "./types";

const IDS: Record<string, string> = {
  task_input: "start",
  task_output: "end",
  send_message: "send",
  agent_loop: "model",
  tool_call: "tool",
  human_intervention: "approval",
  image_generator: "picture",
  if_else_router: "if",
  switch_router: "switch",
  for_each: "each",
  run_workflow: "workflow",
  template_renderer: "text",
};

const BRANCHES = ["if_else_router", "switch_router", "human_intervention"];

/** For each type whose config names ports: the key, and their side. */
export const NAMED_PORTS: Record<string, [key: string, side: "input" | "output"]> = {
  task_output: ["target_vars", "input"],
  json_builder: ["kv_pairs", "input"],
  json_extractor: ["extract_keys", "output"],
  switch_router: ["cases", "output"],
  env_loader: ["exposed_keys", "output"],
};

export function unusedName(wanted: string, taken: string[]) {
  let name = wanted;
  for (let number = 2; taken.includes(name); number++) name = `${wanted}${number}`;
  return name;
}

export const listAt = (node: FlowNode, key: string): unknown[] =>
  Array.isArray(node.config[key]) ? node.config[key] : [];
export const nameOfItem = (item: unknown) => asText(typeof item === "object" && item ? (item as Values).name : item);

export const connection = (source: string, port: string, target: string, into: string): Edit => ({
  op: "connect",
  ends: [source, port === DONE ? "default" : port, target, into],
});

const moving = (node: string, { x, y }: Point): Edit => ({
  op: "move",
  node,
  position: [Math.round(x), Math.round(y)],
});

/** The input that an edge is meant for when it is dropped on the node itself. */
function dropOn(outline: Outline, source: string, port: string, target: FlowNode): Edit[] {
  const fed = endsOf(outline).flatMap((ends) => (ends.target === target.id ? ends.target_port : []));
  const free = target.inputs.filter((each) => !fed.includes(each) && !(each in target.config));
  const wanted = free.find((each) => outline.mistakes.some(({ node, field }) => node === target.id && field === each));
  const from = outline.nodes.find(({ id }) => id === source);
  const [key, side] = NAMED_PORTS[target.type] ?? [];
  if (port !== DONE && !wanted && !BRANCHES.includes(from?.type ?? "") && key && side === "input") {
    const name = unusedName(from?.type === "task_input" ? port : source, target.inputs);
    const grown: Edit = { op: "set", node: target.id, path: ["config", key], value: [...listAt(target, key), name] };
    return [grown, connection(source, port, target.id, name)];
  }
  // A way out of a branch or an approval is a condition, which no other edge into the node may get round.
  const usual = BRANCHES.includes(from?.type ?? "") ? WHEN : (wanted ?? free[0] ?? TRIGGER);
  return [connection(source, port, target.id, port === DONE ? TRIGGER : usual)];
}

export class Editing implements CanvasActions {
  readonly selection = signal<Selection>(null);
  readonly arrangement = signal(0);

  constructor(
    readonly draft: Draft,
    public palette: Palette,
  ) {}

  select = (selection: Selection) => {
    this.selection.value = selection;
  };

  /** For an edit that is not made on the drawing. A drawing in which nothing was placed by hand follows it. */
  async reshape(...edit: Parameters<Draft["edit"]>) {
    const made = await this.draft.edit(...edit);
    if (this.draft.outline.value.nodes.every(({ position }) => !position)) this.arrangement.value++;
    return made;
  }

  async add(type: string, at?: Point, like?: FlowNode) {
    let node = "";
    const edits = ({ nodes }: Outline): Edit[] => {
      node = unusedName(
        like?.id ?? IDS[type] ?? type,
        nodes.map(({ id }) => id),
      );
      // A model is given tools only when its author says so.
      const config = like?.config ?? (type === "agent_loop" ? { tools: [] } : {});
      return [{ op: "add", node, type, config }, ...(at ? [moving(node, at)] : [])];
    };
    if (await (at ? this.draft.edit(edits) : this.reshape(edits))) this.select({ node });
  }

  move = (node: string, to: Point) => this.draft.edit([moving(node, to)], `move ${node}`);

  async connect(source: string, port: string, target: string, into?: string) {
    await this.draft.edit((outline) => {
      const node = outline.nodes.find(({ id }) => id === target);
      return into === undefined && node
        ? dropOn(outline, source, port, node)
        : [connection(source, port, target, into ?? TRIGGER)];
    });
    if (into === undefined) this.draft.refills.value++;
  }

  removeSelected = () => {
    const { node, edge } = this.selection.value ?? {};
    this.select(null);
    if (node !== undefined) return this.draft.edit([{ op: "remove", node }]);
    if (edge !== undefined)
      return this.draft.edit([{ op: "disconnect", edge: this.draft.outline.value.edges[edge]?.written }]);
  };

  tidy = () => this.reshape(({ nodes }) => nodes.map(({ id }) => ({ op: "move", node: id, position: null })));
}
