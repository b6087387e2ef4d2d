// What the routes under /api/flows give and take.

export type Values = Record<string, unknown>;

export interface Input {
  name: string;
  type: string;
  required: boolean;
  description: string;
  default: unknown;
}

export interface ListedFlow {
  name: string;
  description: string;
  allow: string[];
  inputs: Input[];
  problem: string;
}

export interface FileText {
  name: string;
  suffix: string;
  text: string;
  revision: string;
}

export interface Version {
  id: number;
  flow: string;
  saved: number;
  /** It was written outside the console. */
  found: boolean;
}

export interface Mistake {
  message: string;
  node: string | null;
  edge: number | null;
  field: string;
  where: string | null;
}

export interface FlowNode {
  id: string;
  type: string;
  name: string;
  config: Values;
  retries?: unknown;
  timeout?: unknown;
  position: [number, number] | null;
  inputs: string[];
  outputs: string[];
}

export interface Ends {
  source: string;
  source_port: string;
  target: string;
  target_port: string;
}

export interface Graph {
  nodes: FlowNode[];
  edges: { written: unknown; ends: Ends | null }[];
  mistakes: Mistake[];
}

export interface Outline extends Graph {
  readable: boolean;
  description: string;
  allow: string[];
  timeout: unknown;
  inputs: Input[];
}

export interface FormField {
  name: string;
  label: string;
  hint: string;
  kind: "text" | "number" | "switch" | "choice" | "lines" | "names" | "json" | "any";
  required: boolean;
  default: unknown;
  choices: unknown[];
}

export interface NodeType {
  type: string;
  title: string;
  about: string;
  group: string;
  fields: FormField[];
}

export interface Palette {
  types: NodeType[];
  tools: { name: string; about: string; fields: FormField[] }[];
  flows: { name: string; inputs: Input[] }[];
}

export type Edit =
  | { op: "set"; node?: string; path: string[]; value: unknown }
  | { op: "move"; node: string; position: [number, number] | null }
  | { op: "add"; node: string; type: string; config?: Values }
  | { op: "remove"; node: string }
  | { op: "rename"; node: string; to: string }
  | { op: "rename_port"; node: string; side: "input" | "output"; port: string; to: string | null }
  | { op: "connect"; ends: [string, string, string, string] }
  | { op: "disconnect"; edge: unknown }
  | { op: "set_input"; name: string; facts: Values }
  | { op: "rename_input"; name: string; to: string | null };

export type State = "pending" | "ready" | "running" | "waiting" | "completed" | "skipped" | "error" | "cancelled";

export interface Run {
  id: number;
  flow: string;
  starter: string;
  state: State;
  created: number;
  ended: number | null;
  error: string;
  trial: boolean;
  parent: number | null;
  item: number | null;
}

export interface RunNode {
  id: string;
  name: string;
  type: string;
  outgoing: Omit<Ends, "source">[];
  progress: {
    state: State;
    due: number | null;
    approval: number | null;
    started: number | null;
    error: string;
    choice: "" | "asked" | "real" | "pretend" | "reject";
  };
}

export interface Wait {
  run: Run;
  node: RunNode;
  given: Values;
}

export interface DrawnRun {
  run: Run;
  outputs: Values;
  waits: Wait[];
  nodes: RunNode[];
}

/** The output that only says that a node is done, and the two inputs that carry no value. */
export const DONE = "";
export const TRIGGER = "trigger";
export const WHEN = "when";

export const fileAddress = (name: string) => `/api/flows/files/${encodeURIComponent(name)}`;
export const asText = (value: unknown) =>
  typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);
