// The forms of the whole workflow, of its inputs, and of one edge.

import { useState } from "preact/hooks";
import { Badge, Button, Callout, CheckField, Icon, SelectField, TextField } from "#console";
import { plural, t } from "#words";
import { fromText, RenameField, ValueField } from "./controls";
import { type Editing, unusedName } from "./editing";
import { nameOf, portName, titleOf, typeOf } from "./names";
import { INPUT_TYPES, NodeIcon } from "./parts";
import { asText, type FormField, type Mistake, type Values } from "./types";

export function plainField(name: string, label: string, kind: FormField["kind"], hint = ""): FormField {
  return { name, label, kind, hint, required: false, default: null, choices: [] };
}

export function InputsForm({ editing: { draft } }: { editing: Editing }) {
  const [rows, setRows] = useState(() => draft.outline.value.inputs.map((input, key) => ({ ...input, key })));
  const names = rows.map(({ name }) => name);
  function add() {
    const input = { name: unusedName("input", names), type: "string", required: true, description: "", default: null };
    setRows([...rows, { ...input, key: Date.now() }]);
    draft.edit([{ op: "set_input", name: input.name, facts: { type: input.type, required: input.required } }]);
  }
  return (
    <div class="flows-rows">
      {rows.map((row) => {
        const { name, key } = row;
        function state(facts: Values) {
          setRows(rows.map((each) => (each === row ? { ...row, ...facts } : each)));
          draft.edit([{ op: "set_input", name, facts }], `input ${key} ${Object.keys(facts)}`);
        }
        function rename(to: string | null) {
          setRows(rows.flatMap((each) => (each !== row ? each : to ? { ...row, name: to } : [])));
          draft.edit([{ op: "rename_input", name, to }]);
        }
        const usual = (text: string) => state({ default: row.type === "string" ? text || null : fromText(text) });
        return (
          <fieldset key={key} class="flows-row" aria-label={name}>
            <RenameField label={t("Name")} name={name} taken={names} onRename={rename} />
            <Button
              kind="quiet"
              iconOnly
              icon="remove"
              label={t("Remove {name}", { name })}
              onClick={() => rename(null)}
            />
            <div class="field-row">
              <SelectField
                label={t("Kind")}
                options={INPUT_TYPES}
                initial={row.type}
                onChange={(type) => state({ type })}
              />
              <TextField label={t("If left out")} initial={asText(row.default)} onChange={usual} />
            </div>
            <TextField
              label={t("Description")}
              initial={row.description}
              onChange={(text) => state({ description: text || null })}
            />
            <CheckField
              label={t("It must be given")}
              initial={row.required}
              onChange={(required) => state({ required })}
            />
          </fieldset>
        );
      })}
      <Button small icon="add" label={t("Add an input")} onClick={add} />
    </div>
  );
}

export function Mistakes({ editing }: { editing: Editing }) {
  const { mistakes, nodes } = editing.draft.outline.value;
  function placeOf({ node: id, field, where }: Mistake) {
    const node = nodes.find((each) => each.id === id);
    const label = node && typeOf(editing.palette, node.type)?.fields.find(({ name }) => name === field)?.label;
    return node ? [nameOf(node), label ?? field].filter(Boolean).join(" › ") : where;
  }
  const show = ({ node, edge }: Mistake) => editing.select(node !== null ? { node } : edge !== null ? { edge } : null);
  if (!mistakes.length) return null;
  return (
    <section class="flows-mistakes">
      <h3>{plural("{count} mistake", "{count} mistakes", { count: mistakes.length })}</h3>
      <ul class="flows-list">
        {mistakes.map((mistake, at) => (
          <li key={at}>
            <button type="button" onClick={() => show(mistake)}>
              <Icon name="warning" />
              <span>
                <strong>{placeOf(mistake)}</strong>
                {mistake.message}
              </span>
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function FlowForm({ editing }: { editing: Editing }) {
  const { draft, palette } = editing;
  const outline = draft.outline.value;
  const setting = (key: "description" | "allow" | "timeout", label: string, kind: FormField["kind"], hint: string) => (
    <ValueField
      field={plainField(key, label, kind, hint)}
      value={outline[key]}
      error={outline.mistakes.find(({ node, field }) => node === null && field === key)?.message}
      onChange={(value) => draft.edit([{ op: "set", path: [key], value }], key)}
    />
  );
  return (
    <div class="form">
      <header class="flows-form-head">
        <h2 tabIndex={-1}>{t("The whole workflow")}</h2>
      </header>
      <Mistakes editing={editing} />
      {setting("description", t("Description"), "text", t("Shown by /flow, and to the model."))}
      {setting(
        "allow",
        t("Who may start it"),
        "lines",
        t("Besides owners: people or groups, one to a line, or * for anyone."),
      )}
      {setting(
        "timeout",
        t("Seconds for a whole run"),
        "number",
        t("Waiting counts too. If empty, there is no limit."),
      )}
      <section>
        <h3>{t("Nodes")}</h3>
        <ul class="flows-list">
          {outline.nodes.map((node) => (
            <li key={node.id}>
              <button type="button" onClick={() => editing.select({ node: node.id })}>
                <NodeIcon type={node.type} />
                <span>{nameOf(node)}</span>
                {outline.mistakes.some((each) => each.node === node.id) ? (
                  <Badge tone="bad">{t("Has a mistake")}</Badge>
                ) : (
                  <small class="muted">{titleOf(palette, node.type)}</small>
                )}
              </button>
            </li>
          ))}
        </ul>
      </section>
    </div>
  );
}

export function EdgeForm({ editing, at }: { editing: Editing; at: number }) {
  const { edges, nodes, mistakes } = editing.draft.outline.value;
  const { ends, written } = edges[at] ?? {};
  function end(id: string, port: string, side: "input" | "output") {
    const node = nodes.find((each) => each.id === id);
    return node && `${nameOf(node)} › ${portName(node.type, port, side)}`;
  }
  return (
    <div class="form">
      <header class="flows-form-head">
        <h2 tabIndex={-1}>{t("Edge")}</h2>
        <Button
          kind="quiet"
          iconOnly
          icon="close"
          label={t("Back to the whole workflow")}
          onClick={() => editing.select(null)}
        />
      </header>
      <p>
        {ends
          ? `${end(ends.source, ends.source_port, "output")} → ${end(ends.target, ends.target_port, "input")}`
          : asText(written)}
      </p>
      {mistakes.map(
        ({ edge, message }) =>
          edge === at && (
            <Callout key={message} tone="bad">
              {message}
            </Callout>
          ),
      )}
      <div>
        <Button icon="remove" label={t("Remove this edge")} onClick={editing.removeSelected} />
      </div>
    </div>
  );
}
