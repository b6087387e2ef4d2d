// What nodes, ports and states are called, and how they look.

import type { Tone } from "#console";
import { t } from "#words";
import { asText, DONE, type FlowNode, type Palette, type State, TRIGGER, WHEN } from "./types";

export const STATES: Record<State, [label: string, tone?: Tone]> = {
  pending: [t("Not yet")],
  ready: [t("Running"), "accent"],
  running: [t("Running"), "accent"],
  waiting: [t("Waiting"), "warn"],
  completed: [t("Done"), "good"],
  skipped: [t("Skipped")],
  error: [t("Failed"), "bad"],
  cancelled: [t("Cancelled")],
};

export const OPERATORS: Record<string, string> = {
  "==": t("is"),
  "!=": t("is not"),
  ">": t("is more than"),
  "<": t("is less than"),
  ">=": t("is at least"),
  "<=": t("is at most"),
  contains: t("contains"),
  not_contains: t("does not contain"),
  startswith: t("begins with"),
  endswith: t("ends with"),
  is_empty: t("is empty"),
  not_empty: t("is not empty"),
  regex_match: t("matches the pattern"),
};

/** By type: its icon, and its colour among the charts' series. */
const LOOKS: Record<string, [icon: string, series: number]> = {
  task_input: ["play", 4],
  task_output: ["M6 21V4M6 5h12l-3 4 3 4H6", 4],
  send_message: ["M4 5h16v11h-9l-4 4v-4H4z", 1],
  agent_loop: ["M11 4l2 6 6 2-6 2-2 6-2-6-6-2 6-2zM19 3v4M17 5h4", 1],
  tool_call: ["M4 9h16v10H4zM9 9V5h6v4M4 13h16", 1],
  human_intervention: ["M6 8a4 4 0 1 0 8 0 4 4 0 1 0-8 0M3 20c0-6 9-7 11-4M15 18l2 2 4-5", 1],
  image_generator: ["M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M16 9v.1", 1],
  if_else_router: ["M12 3l9 9-9 9-9-9z", 3],
  switch_router: ["M12 4v16M12 10H5v10M12 10h7v10", 3],
  for_each: ["M4 11V7h15M16 4l3 3-3 3M20 13v4H5M8 14l-3 3 3 3", 3],
  run_workflow: ["M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4", 3],
  wait: ["history", 3],
  template_renderer: ["M5 7V5h14v2M12 5v14M9 19h6", 0],
  json_builder: ["M9 4H7v6l-2 2 2 2v6h2M15 4h2v6l2 2-2 2v6h-2", 0],
  json_extractor: ["M9 4H7v6l-2 2 2 2v6h2M12 12h8M17 9l3 3-3 3", 0],
  appender: ["M4 6h14M4 11h14M4 16h7M17 14v6M14 17h6", 0],
  message_card_builder: ["M4 5h16v11h-9l-4 4v-4H4zM8 10h8", 0],
  html_viewer: ["M4 5h16v14H4zM4 9h16", 0],
  env_loader: ["M6 11h12v9H6zM9 11V8a3 3 0 0 1 6 0v3", 0],
  text_file_reader: ["file", 0],
  file_writer: ["edit", 0],
};

export const lookOf = (type: string) => LOOKS[type] ?? ["M5 8h4V5h6v3h4v11H5z", 2];

const TEXT = t("text");
const LIST = t("list");
const PATH = t("path");
const VALUE = t("value");

/** The fixed ports of the built-in types. Any other port is named by the workflow's author. */
const PORTS: Record<string, Record<string, string>> = {
  send_message: { text: t("message"), chat: t("chat"), files: t("files") },
  agent_loop: { messages: t("task"), summary: t("answer"), target_files: t("files"), task_done_info: t("must give") },
  tool_call: { result: t("result"), files: t("files") },
  human_intervention: {
    context_data: t("to show"),
    human_reply: t("approved"),
    rejected: t("rejected"),
    decided_by: t("by whom"),
  },
  image_generator: { prompt: t("what"), source_image: t("picture"), image_paths: t("pictures") },
  if_else_router: { var_a: VALUE, var_b: t("other value"), True: t("yes"), False: t("no") },
  switch_router: { match_value: VALUE },
  for_each: { items: LIST, results: t("results") },
  wait: { value: VALUE, seconds: t("seconds"), until: t("until") },
  template_renderer: { rendered_text: TEXT },
  json_builder: { json_string: "JSON" },
  json_extractor: { data: "JSON" },
  appender: { base_list: t("first"), append_list: t("second"), merged_list: LIST },
  message_card_builder: { content: TEXT, message_list: t("message") },
  html_viewer: { content: "Markdown", html_source: "HTML" },
  text_file_reader: { file_path: PATH, file_content: TEXT },
  file_writer: { content: TEXT, file_path: PATH, absolute_path: PATH },
};

export function portName(type: string, port: string, side: "input" | "output") {
  if (port === DONE) return t("done");
  if (side === "input" && port === TRIGGER) return t("after");
  if (side === "input" && port === WHEN) return t("only if");
  // These two have an output of the same name as an input.
  if (side === "output" && type === "agent_loop" && port === "messages") return t("conversation");
  if (side === "output" && type === "human_intervention" && port === "context_data") return t("as approved");
  return Object.hasOwn(PORTS[type] ?? {}, port) ? (PORTS[type]?.[port] ?? port) : port;
}

export const typeOf = (palette: Palette, type: string) => palette.types.find((each) => each.type === type);
export const titleOf = (palette: Palette, type: string) => typeOf(palette, type)?.title ?? type;
export const nameOf = (node: { id: string; name: string }) => node.name || node.id;

/** A few words of what a node is set to do. */
export function gistOf({ type, config }: FlowNode) {
  if (type === "if_else_router" && ("operator" in config || "var_b" in config))
    return `${OPERATORS[asText(config.operator) || "=="] ?? ""} ${asText(config.var_b)}`;
  const keys = ["tool", "flow", "text", "template", "prompt_message", "prompt", "file_path", "seconds", "until"];
  return asText(keys.map((key) => config[key]).find(Boolean)).slice(0, 80);
}
