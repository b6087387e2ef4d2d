// The form of one node, made from its type's fields and its ports.

import { useState } from "preact/hooks";
import { api, ask, Button, Callout, CheckField, href, SelectField, TextField } from "#console";
import { t } from "#words";
import { fromText, isConnected, RenameField, Sources, ValueField } from "./controls";
import { type Editing, listAt, NAMED_PORTS, nameOfItem, unusedName } from "./editing";
import { InputsForm, plainField } from "./flow-form";
import { endsOf } from "./layout";
import { typeOf } from "./names";
import { NameField, NodeIcon } from "./parts";
import { asText, type Edit, type FileText, type FlowNode, type FormField, TRIGGER, type Values, WHEN } from "./types";

const CALLERS = ["run_workflow", "for_each"];
const FOR_ONE_ITEM = `global_schema:
  item: {required: true}
nodes:
  - id: start
    type: task_input
  - id: end
    type: task_output
`;

interface Props {
  editing: Editing;
  node: FlowNode;
}

const mistakesOf = ({ editing, node }: Props) =>
  editing.draft.outline.value.mistakes.filter((each) => each.node === node.id);
const errorAt = (props: Props, name: string) => mistakesOf(props).find(({ field }) => field === name)?.message;

function set({ editing, node }: Props, path: string[], value: unknown) {
  return editing.draft.edit([{ op: "set", node: node.id, path, value }], JSON.stringify([node.id, path]));
}

/** A value that is typed, or comes along an edge, or may do either. */
function Setting(props: Props & { field: FormField; path?: string[]; connectable: boolean }) {
  const { editing, node, field, path, connectable } = props;
  const { name, label, hint } = field;
  const error = errorAt(props, name);
  const typed = path && !(connectable && isConnected(editing.draft.outline.value, node.id, name));
  const value = path?.reduce<unknown>((holder, key) => (holder as Values | undefined)?.[key], node);
  return (
    <div class="flows-setting">
      {typed && <ValueField field={field} value={value} error={error} onChange={(value) => set(props, path, value)} />}
      {connectable && (
        <Sources
          editing={editing}
          node={node.id}
          port={name}
          none={path ? t("Or take it from a node…") : t("Not connected")}
          {...(typed
            ? { label: t("{label}: from which node", { label }), hideLabel: true }
            : { label, hint: hint || undefined, error })}
        />
      )}
    </div>
  );
}

/** A list in the config whose items are ports. */
function NamedPorts(props: Props & { field: FormField; side: "input" | "output" }) {
  const { editing, node, field, side } = props;
  const [items, setItems] = useState(() => listAt(node, field.name).map((item, key) => ({ key, item })));
  const names = items.map(({ item }) => nameOfItem(item));
  const hasValue = ["kv_pairs", "cases"].includes(field.name);
  const asObject = (item: unknown) => (typeof item === "object" ? (item as Values) : { name: item });

  function change(changed: typeof items, also?: Edit, key?: string) {
    setItems(changed);
    const list: Edit = {
      op: "set",
      node: node.id,
      path: ["config", field.name],
      value: changed.map(({ item }) => item),
    };
    editing.draft.edit(also ? [list, also] : [list], key);
  }
  const replaced = (key: number, item: unknown) => items.map((each) => (each.key === key ? { key, item } : each));
  const add = () =>
    change([...items, { key: Date.now(), item: unusedName(node.type === "task_output" ? "result" : "name", names) }]);

  return (
    <fieldset class="flows-rows">
      <legend>{field.label}</legend>
      {field.hint && <small class="muted">{field.hint}</small>}
      {items.map(({ key, item }) => {
        const port = nameOfItem(item);
        const renaming = (to: string | null): Edit | undefined =>
          port ? { op: "rename_port", node: node.id, side, port, to } : undefined;
        const rename = (to: string) =>
          change(replaced(key, typeof item === "object" ? { ...item, name: to } : to), renaming(to));
        const give = (text: string) =>
          change(
            replaced(key, { ...asObject(item), value: fromText(text) ?? undefined }),
            undefined,
            `${node.id} value ${key}`,
          );
        return (
          <div key={key} class="flows-row">
            <RenameField label={t("Name")} name={port} taken={names} onRename={rename} />
            <Button
              kind="quiet"
              iconOnly
              icon="remove"
              label={t("Remove {name}", { name: port })}
              onClick={() =>
                change(
                  items.filter((each) => each.key !== key),
                  renaming(null),
                )
              }
            />
            {hasValue && <TextField label={t("Value")} initial={asText(asObject(item)?.value)} onChange={give} />}
            {side === "input" && port && (
              <Sources
                editing={editing}
                node={node.id}
                port={port}
                label={t("Comes from")}
                none={t("Not connected")}
                error={errorAt(props, port)}
              />
            )}
          </div>
        );
      })}
      {errorAt(props, field.name) && <small class="field-error">{errorAt(props, field.name)}</small>}
      <Button small icon="add" label={t("Add")} onClick={add} />
    </fieldset>
  );
}

function FlowChoice(props: Props & { field: FormField }) {
  const { editing, node, field } = props;
  const chosen = asText(node.config.flow);
  const others = editing.palette.flows.map(({ name }) => name).filter((name) => name !== editing.draft.base.value.name);
  const make = () =>
    ask<{ name: string }>({
      title: t("New workflow"),
      fields: <NameField />,
      submit: t("Create"),
      async onSubmit({ name }) {
        const text = node.type === "for_each" ? FOR_ONE_ITEM : undefined;
        await set(props, ["config", "flow"], (await api.post<FileText>("/api/flows/files", { name, text })).name);
        editing.draft.refills.value++;
      },
    });
  return (
    <div class="flows-setting">
      <SelectField
        label={field.label}
        hint={field.hint}
        error={errorAt(props, "flow")}
        options={["", ...others].map((name): [string, string] => [name, name])}
        initial={chosen}
        onChange={(name) => set(props, ["config", "flow"], name || null)}
      />
      <div class="row">
        {others.includes(chosen) && <Button small label={t("Open it")} href={href("flows", "files", chosen)} />}
        <Button small icon="add" label={t("Make a new one")} onClick={make} />
      </div>
    </div>
  );
}

function ToolChoice(props: Props & { field: FormField }) {
  const { editing, node, field } = props;
  const { tools } = editing.palette;
  const advice = node.config.tool
    ? t("You have no tool of this name now. It may need setting up.")
    : t("Choose one of the tools that you may use.");
  return (
    <TextField
      label={field.label}
      hint={tools.find(({ name }) => name === node.config.tool)?.about ?? advice}
      error={errorAt(props, "tool")}
      code
      suggestions={tools.map(({ name }) => name)}
      initial={asText(node.config.tool)}
      onChange={(name) => set(props, ["config", "tool"], name.trim() || null)}
    />
  );
}

/** No list means every tool, and an empty one means none. */
function AgentTools(props: Props & { field: FormField }) {
  const { tools } = props.node.config;
  const [has, setHas] = useState(!Array.isArray(tools) || tools.length > 0);
  async function toggle(on: boolean) {
    setHas(on);
    await set(props, ["config", "tools"], on ? null : []);
  }
  return (
    <>
      <CheckField label={t("It may use tools")} value={has} onChange={toggle} />
      {has && <Setting {...props} path={["config", "tools"]} connectable={false} />}
    </>
  );
}

/** What the node's tool or called workflow takes. Each may be typed or connected. */
function argumentsOf({ editing: { palette }, node }: Props): FormField[] {
  const { tool, flow, arguments: given } = node.config;
  const inputs = palette.flows.find(({ name }) => name === flow)?.inputs ?? [];
  const known = CALLERS.includes(node.type)
    ? inputs
        .filter(({ name }) => node.inputs.includes(name))
        .map((input) => ({ ...plainField(input.name, input.name, "any", input.description), default: input.default }))
    : (palette.tools.find(({ name }) => name === tool)?.fields ?? []);
  const others = Object.keys(typeof given === "object" ? (given ?? {}) : {}).filter(
    (key) => !known.some(({ name }) => name === key),
  );
  return [...known, ...others.map((key) => plainField(key, key, "any"))];
}

function Field(props: Props & { field: FormField }) {
  const { node, field } = props;
  const { name } = field;
  const [namesKey, side = "input"] = NAMED_PORTS[node.type] ?? [];
  if (node.type === "task_input") return <InputsForm editing={props.editing} />;
  if (name === namesKey) return <NamedPorts {...props} side={side} />;
  if (name === "flow" && CALLERS.includes(node.type)) return <FlowChoice {...props} />;
  if (name === "tool" && node.type === "tool_call") return <ToolChoice {...props} />;
  if (name === "tools" && node.type === "agent_loop") return <AgentTools {...props} />;
  if (name === "arguments" && takesArguments(props))
    return (
      <>
        {errorAt(props, name) && <Callout tone="bad">{errorAt(props, name)}</Callout>}
        {argumentsOf(props).map((each) => (
          <Setting key={each.name} {...props} field={each} path={["config", "arguments", each.name]} connectable />
        ))}
      </>
    );
  return <Setting {...props} path={["config", name]} connectable={node.inputs.includes(name)} />;
}

/** One by one, which needs them to be known. Otherwise they are typed as JSON. */
function takesArguments({ editing, node: { id, type, config } }: Props) {
  if (typeof config.arguments === "string" || isConnected(editing.draft.outline.value, id, "arguments")) return false;
  const known = !config.tool || editing.palette.tools.some(({ name }) => name === config.tool);
  return CALLERS.includes(type) || (type === "tool_call" && known);
}

export function NodeForm(props: Props) {
  const { editing, node } = props;
  const outline = editing.draft.outline.value;
  const type = typeOf(editing.palette, node.type);
  const fields = type?.fields ?? [];
  const [namesKey = ""] = NAMED_PORTS[node.type] ?? [];
  const covered = [
    ...[...fields, ...(takesArguments(props) ? argumentsOf(props) : [])].map(({ name }) => name),
    ...listAt(node, namesKey).map(nameOfItem),
    ...[TRIGGER, WHEN, "id", "retries", "timeout"],
  ];
  const fed = endsOf(outline).flatMap((ends) => (ends.target === node.id ? ends.target_port : []));
  const ports = [...new Set([...node.inputs.filter((port) => port !== "api_key"), ...fed])].filter(
    (port) => !covered.includes(port),
  );
  const loose = mistakesOf(props).filter(({ field }) => !covered.includes(field) && !ports.includes(field));
  const own = (key: "name" | "retries" | "timeout", label: string, hint?: string) => (
    <Setting
      {...props}
      field={plainField(key, label, key === "name" ? "text" : "number", hint)}
      path={[key]}
      connectable={false}
    />
  );
  const rename = async (to: string) => {
    if ((await editing.draft.edit([{ op: "rename", node: node.id, to }])) && editing.selection.value?.node === node.id)
      editing.select({ node: to });
  };
  const source = { editing, node: node.id };
  return (
    <div class="form">
      <header class="flows-form-head">
        <NodeIcon type={node.type} />
        <h2 tabIndex={-1}>{type?.title ?? node.type}</h2>
        <Button
          kind="quiet"
          iconOnly
          icon="copy"
          label={t("Duplicate this node")}
          onClick={() => editing.add(node.type, undefined, node)}
        />
        <Button kind="quiet" iconOnly icon="remove" label={t("Remove this node")} onClick={editing.removeSelected} />
        <Button
          kind="quiet"
          iconOnly
          icon="close"
          label={t("Back to the whole workflow")}
          onClick={() => editing.select(null)}
        />
      </header>
      {type?.about && <p class="muted">{type.about}</p>}
      {loose.map(({ message }) => (
        <Callout key={message} tone="bad">
          {message}
        </Callout>
      ))}
      {fields.map((field) => (
        <Field key={field.name} {...props} field={field} />
      ))}
      {ports.map((port) => (
        <Setting key={port} {...props} field={plainField(port, port, "any")} connectable />
      ))}
      {(node.type !== "task_input" || fed.length > 0) && (
        <>
          <hr />
          <Sources
            {...source}
            port={WHEN}
            label={t("Only if")}
            none={t("No condition")}
            hint={t("It runs only if the run goes this way.")}
          />
          <Sources
            {...source}
            port={TRIGGER}
            label={t("After")}
            none={t("No other node")}
            hint={t("It waits for that node, whichever way it goes.")}
          />
        </>
      )}
      <details open={["id", "retries", "timeout"].some((key) => errorAt(props, key)) || undefined}>
        <summary>{t("Name, retries and time limit")}</summary>
        <div class="form">
          {own("name", t("Name on the drawing"))}
          <RenameField
            label={t("Id in the file")}
            name={node.id}
            taken={outline.nodes.map(({ id }) => id)}
            error={errorAt(props, "id")}
            onRename={rename}
          />
          {own("retries", t("Retries"), t("How often it is tried again if it fails, up to 20."))}
          {own("timeout", t("Seconds for one try"))}
        </div>
      </details>
    </div>
  );
}
