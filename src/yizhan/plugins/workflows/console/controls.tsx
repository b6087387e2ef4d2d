// The controls that the editor's forms are made of. Each starts from the draft's value, and then keeps what is typed.

import { useEffect, useRef, useState } from "preact/hooks";
import { CheckField, type FieldProps, ListField, NumberField, ParsedField, SelectField, TextField } from "#console";
import { t } from "#words";
import { connection, type Editing } from "./editing";
import { endsOf } from "./layout";
import { nameOf, OPERATORS, portName } from "./names";
import { asText, DONE, type Edit, type FlowNode, type FormField, type Outline, TRIGGER, WHEN } from "./types";

const LONG_TEXTS = [
  "description",
  "template",
  "text",
  "prompt",
  "prompt_message",
  "content",
  "messages",
  "items",
  "task_done_info",
];

/** A list, an object, a truth value or a number is taken as that. "007" and "1.10" stay text. */
export function fromText(text: string): unknown {
  try {
    const value = JSON.parse(text);
    return typeof value === "object" || (typeof value !== "string" && `${value}` === text) ? value : text;
  } catch {
    return text || null;
  }
}

function parseJson(text: string) {
  try {
    return text.trim() ? JSON.parse(text) : null;
  } catch {
    throw new Error(t("This is not JSON yet, so it is not in the workflow."));
  }
}

interface ValueProps {
  field: FormField;
  value: unknown;
  error?: string;
  /** Null is no value. */
  onChange(value: unknown): void;
}

export function ValueField({ field, value, error, onChange }: ValueProps) {
  const { name, label, hint, kind, choices } = field;
  const shared = { label, hint: hint || undefined, error };
  const placeholder = kind === "lines" ? undefined : asText(field.default);
  switch (kind) {
    case "switch":
      return <CheckField {...shared} initial={Boolean(value ?? field.default)} onChange={onChange} />;
    case "choice": {
      const named = (key: string): [string, string] => [key, (name === "operator" && OPERATORS[key]) || key];
      const options = [...(field.default === null ? [""] : []), ...choices.map(asText)].map(named);
      const choose = (key: string) => onChange(choices.find((each) => asText(each) === key) ?? null);
      return <SelectField {...shared} options={options} initial={asText(value ?? field.default)} onChange={choose} />;
    }
    case "number": {
      const initial = value == null || Number.isNaN(Number(value)) ? null : Number(value);
      return <NumberField {...shared} placeholder={placeholder} initial={initial} onChange={onChange} />;
    }
    case "lines": {
      const initial = Array.isArray(value) ? value.map(asText) : asText(value).split("\n");
      return (
        <ListField {...shared} rows={2} initial={initial} onChange={(lines) => onChange(lines.length ? lines : null)} />
      );
    }
    case "json":
    case "names": {
      const write = (given: unknown) => (given == null ? "" : JSON.stringify(given, null, 2));
      return (
        <ParsedField
          {...shared}
          code
          blank={null}
          initial={value}
          write={write}
          parse={parseJson}
          onChange={onChange}
        />
      );
    }
    default: {
      const rows = LONG_TEXTS.includes(name) || asText(value).includes("\n") ? 3 : undefined;
      const typed = (text: string) => onChange(kind === "any" ? fromText(text) : text || null);
      return <TextField {...shared} rows={rows} placeholder={placeholder} initial={asText(value)} onChange={typed} />;
    }
  }
}

/** A name that others refer to, which therefore changes only once it has been typed in full. */
export function RenameField({
  name,
  taken,
  onRename,
  ...field
}: FieldProps<string> & { name: string; taken: string[]; onRename(to: string): unknown }) {
  const [typed, setTyped] = useState(name);
  const sent = useRef(name);
  const to = typed.trim();
  const clash = to !== name && taken.includes(to);
  function finish() {
    if (!to || clash) setTyped(name);
    else if (to !== sent.current) onRename(to);
    if (to && !clash) sent.current = to;
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it takes the events of the field inside it.
    <div onFocusOut={finish} onKeyDown={({ key, isComposing }) => key === "Enter" && !isComposing && finish()}>
      <TextField {...field} error={clash ? t("That name is taken.") : field.error} value={typed} onChange={setTyped} />
    </div>
  );
}

const edgesInto = ({ edges }: Outline, node: string, port: string) =>
  edges.filter(({ ends }) => ends?.target === node && ends.target_port === port);

export const isConnected = (outline: Outline, node: string, port: string) => edgesInto(outline, node, port).length > 0;

/** Every output that would make no cycle. */
function sourcesFor(outline: Outline, target: string, port: string): [string, string][] {
  const after = new Set([target]);
  for (const node of after) for (const ends of endsOf(outline)) if (ends.source === node) after.add(ends.target);
  return outline.nodes.flatMap((node) => {
    if (after.has(node.id) || node.type === "task_output") return [];
    // An edge with no port means a switch's way named default.
    const done = node.outputs.includes("default") ? node.outputs : [DONE];
    const ports = port === TRIGGER ? done : node.outputs;
    return ports.map((each): [string, string] => [JSON.stringify([node.id, each]), sourceName(node, each)]);
  });
}

const sourceName = (node: FlowNode, port: string) => `${nameOf(node)} › ${portName(node.type, port, "output")}`;

interface SourceProps extends Pick<FieldProps<string>, "label" | "hint" | "hideLabel" | "error"> {
  editing: Editing;
  node: string;
  port: string;
  /** What it is called when no edge comes to it. */
  none: string;
}

function Source({ editing, node, port, none, at, error, ...field }: SourceProps & { at: number }) {
  const outline = editing.draft.outline.value;
  const edge = edgesInto(outline, node, port)[at];
  const actual = edge?.ends ? JSON.stringify([edge.ends.source, edge.ends.source_port]) : "";
  const [chosen, setChosen] = useState(actual);
  const busy = editing.draft.busy.value;
  useEffect(() => void (busy || setChosen(actual)), [actual, busy]);
  const options = sourcesFor(outline, node, port);
  const source = outline.nodes.find(({ id }) => id === edge?.ends?.source);
  if (source && !options.some(([key]) => key === actual))
    options.unshift([actual, sourceName(source, edge?.ends?.source_port ?? DONE)]);

  function choose(key: string) {
    setChosen(key);
    const edits = (now: Outline): Edit[] => {
      const old = edgesInto(now, node, port)[at];
      const [source, from] = key ? JSON.parse(key) : [];
      return [
        ...(old ? [{ op: "disconnect", edge: old.written } as const] : []),
        ...(key ? [connection(source, from, node, port)] : []),
      ];
    };
    editing.reshape(edits, `source ${node} ${port} ${at}`);
  }

  const blamed = edge && outline.mistakes.find((mistake) => mistake.edge === outline.edges.indexOf(edge))?.message;
  return (
    <SelectField
      {...field}
      error={blamed ?? error}
      options={[["", none], ...options]}
      value={chosen}
      onChange={choose}
    />
  );
}

/** Connects an input without any dragging: one list for each edge that comes to it. */
export function Sources(props: SourceProps) {
  const count = edgesInto(props.editing.draft.outline.value, props.node, props.port).length;
  const shown = [TRIGGER, WHEN].includes(props.port) ? count + 1 : Math.max(count, 1);
  const further = {
    hideLabel: true,
    hint: undefined,
    error: undefined,
    label: t("{label}, one more", { label: props.label }),
  };
  return (
    <div class="flows-sources">
      {Array.from({ length: shown }, (_, at) => (
        <Source
          key={at}
          {...props}
          {...(at > 0 && further)}
          {...(at > 0 && at === count && { none: t("Add another…") })}
          at={at}
        />
      ))}
    </div>
  );
}
