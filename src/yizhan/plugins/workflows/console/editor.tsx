// The editor: a bar of actions, the drawing or the file's text, and a panel with a form or a trial.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import {
  api,
  Badge,
  Button,
  Callout,
  confirm,
  Loaded,
  Refused,
  SelectField,
  TextField,
  toast,
  useLoad,
  useResource,
} from "#console";
import { plural, t } from "#words";
import { Canvas, DRAGGED_TYPE } from "./canvas";
import { Draft } from "./draft";
import { Editing } from "./editing";
import { showFileMenu, showOtherChange } from "./file-dialogs";
import { EdgeForm, FlowForm, Mistakes } from "./flow-form";
import { NodeForm } from "./node-form";
import { askForInputs, Back, NodeIcon, StateBadge } from "./parts";
import { isLive, Result, RunButtons, Steps, useRun } from "./report";
import type { Palette, Run, Values } from "./types";

const isNarrow = () => matchMedia("(max-width: 900px)").matches;

async function save(draft: Draft) {
  await draft.settled();
  const { length: count } = draft.outline.value.mistakes;
  const doubt = {
    title: plural("Save it with {count} mistake?", "Save it with {count} mistakes?", { count }),
    about: t(
      "Until that is put right, nobody can start it, and nor can a schedule. Your unsaved changes stay in this browser either way.",
    ),
    submit: t("Save anyway"),
  };
  if (count && !(await confirm(doubt))) return;
  if (await draft.save()) toast(t("Saved."));
  else await showOtherChange(draft);
}

function useShortcuts(draft: Draft) {
  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      const key = event.key?.toLowerCase();
      if (!(event.ctrlKey || event.metaKey) || document.querySelector("dialog[open]")) return;
      // In a field, undo is the field's own.
      const field = (event.target as Element).closest<HTMLElement>("input, textarea");
      if (key !== "s" && (field || !["z", "y"].includes(key))) return;
      event.preventDefault();
      if (key !== "s") return key === "z" && !event.shiftKey ? draft.undo() : draft.redo();
      // A name counts once its field has been left.
      field?.blur();
      field?.focus();
      return save(draft);
    }
    const onLeave = (event: Event) => draft.unkept && event.preventDefault();
    addEventListener("keydown", onKey);
    addEventListener("beforeunload", onLeave);
    return () => {
      removeEventListener("keydown", onKey);
      removeEventListener("beforeunload", onLeave);
    };
  }, [draft]);
}

function NodePalette({ editing, onChosen }: { editing: Editing; onChosen(): void }) {
  const { types } = editing.palette;
  function choose(type: string) {
    onChosen();
    editing.add(type);
  }
  return (
    <div class="flows-palette">
      <small class="muted">{isNarrow() ? t("Choose one to add it.") : t("Drag one in, or click it.")}</small>
      {[...new Set(types.map(({ group }) => group))].map((name) => (
        <section key={name}>
          <h2>{name}</h2>
          {types.map(
            ({ type, title, about, group }) =>
              group === name && (
                <button
                  key={type}
                  type="button"
                  title={about}
                  draggable
                  onDragStart={({ dataTransfer }) => dataTransfer?.setData(DRAGGED_TYPE, type)}
                  onClick={() => choose(type)}
                >
                  <NodeIcon type={type} />
                  {title}
                </button>
              ),
          )}
        </section>
      ))}
    </div>
  );
}

function Elsewhere({ draft }: { draft: Draft }) {
  const file = draft.elsewhere.value;
  if (!file) return null;
  if (file === "gone")
    return <Callout tone="warn">{t("The file was deleted or renamed elsewhere. Saving makes it again.")}</Callout>;
  return (
    <Callout tone="warn">
      {t("The file was changed elsewhere while you edited it.")}{" "}
      <Button small label={t("See the change")} onClick={() => showOtherChange(draft)} />
    </Callout>
  );
}

function Form({ editing }: { editing: Editing }) {
  const { node: id, edge } = editing.selection.value ?? {};
  const { nodes, edges } = editing.draft.outline.value;
  const node = nodes.find((each) => each.id === id);
  const key = `${editing.draft.refills.value} ${id}`;
  if (node) return <NodeForm key={key} editing={editing} node={node} />;
  return edge !== undefined && edges[edge] ? (
    <EdgeForm editing={editing} at={edge} />
  ) : (
    <FlowForm key={key} editing={editing} />
  );
}

function Editor({ draft, palette }: { draft: Draft; palette: Palette }) {
  const [editing] = useState(() => new Editing(draft, palette));
  editing.palette = palette;
  const outline = draft.outline.value;
  const selection = editing.selection.value;
  const { name, suffix } = draft.base.value;
  const [asText, setAsText] = useState(!outline.readable);
  const [adding, setAdding] = useState(outline.edges.length === 0 && !isNarrow());
  const [trial, setTrial] = useState<{ id: number; text: string; inputs: Values; acts: string }>();
  const [watching, setWatching] = useState(false);
  const { drawn, states } = useRun(trial?.id ?? null);
  const panel = useRef<HTMLElement>(null);
  const showsText = asText || !outline.readable;

  useShortcuts(draft);
  useLoad(name, () => draft.look(), { topics: "flows", every: 5000, gap: 2000 });
  useEffect(() => void (outline.readable || setAsText(true)), [outline.readable]);
  // The control that led here has gone, so the keyboard goes on from the new form.
  const opened = useRef(false);
  useLayoutEffect(() => {
    if (opened.current && !watching) {
      panel.current?.scrollTo(0, 0);
      if (!document.activeElement?.closest(".flows-canvas")) panel.current?.querySelector("h2")?.focus();
    }
    opened.current = true;
  }, [selection?.node, selection?.edge]);

  function showMistakes() {
    setWatching(false);
    editing.select(null);
    panel.current?.scrollIntoView({ block: "nearest" });
  }

  async function askToTry() {
    await draft.settled();
    const { inputs, mistakes } = draft.outline.value;
    if (mistakes.length) {
      showMistakes();
      throw new Refused(t("Put the mistakes right first."));
    }
    const options = { ask: t("Stop, and let me choose"), pretend: t("Pretend, and go on") };
    askForInputs({
      title: t("Try this draft"),
      about: t(
        "Nothing is saved. Nothing is sent, written or asked of others unless you say so at that step. Models, and tools that only read, are used for real.",
      ),
      submit: t("Start the trial"),
      inputs,
      last: trial?.inputs,
      more: <SelectField name="acts" label={t("At a step that would act")} options={options} initial={trial?.acts} />,
      async start(inputs, others) {
        const given = { text: draft.text.value, inputs, acts: String(others.acts) };
        const { id } = await api.post<Run>("/api/flows/trials", { file: name + suffix, ...given });
        const earlier = drawn.data?.run;
        setTrial({ id, ...given });
        setWatching(true);
        setAdding(false);
        editing.select(null);
        panel.current?.scrollIntoView({ block: "nearest" });
        // It may have ended by itself meanwhile.
        if (earlier && isLive(earlier)) api.post(`/api/flows/runs/${earlier.id}/cancel`).catch(() => {});
      },
    });
  }

  const count = outline.mistakes.length;
  const dirty = draft.dirty.value;
  return (
    <div class="flows-editor">
      <header class="flows-bar">
        <Back />
        <h1>{name}</h1>
        <span role="status">
          {dirty ? <Badge tone="warn">{t("Unsaved changes")}</Badge> : <Badge>{t("Saved")}</Badge>}
        </span>
        <div class="row">
          <Button
            kind="quiet"
            iconOnly
            icon="M9 5L4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3"
            label={t("Undo")}
            disabled={!draft.past.value.length}
            onClick={() => void draft.undo()}
          />
          <Button
            kind="quiet"
            iconOnly
            icon="M15 5l5 5-5 5M20 10H10a5 5 0 0 0 0 10h3"
            label={t("Redo")}
            disabled={!draft.future.value.length}
            onClick={() => void draft.redo()}
          />
          <Button
            kind="quiet"
            iconOnly
            icon="M8 7l-5 5 5 5M16 7l5 5-5 5"
            label={t("Edit the file's text")}
            pressed={showsText}
            onClick={() => draft.settled().then(() => setAsText(!showsText))}
          />
          <Button
            kind="quiet"
            iconOnly
            icon="M4 12h2M11 12h2M18 12h2"
            label={t("More")}
            onClick={() => showFileMenu(draft)}
          />
          <Button icon="play" label={t("Try it")} onClick={askToTry} />
          <Button kind="primary" label={t("Save")} onClick={() => save(draft)} />
        </div>
      </header>
      <Elsewhere draft={draft} />
      {showsText ? (
        <div class="flows-text">
          <TextField
            key={draft.refills.value}
            label={name + suffix}
            code
            rows={20}
            initial={draft.text.value}
            onChange={(text) => draft.write(text, "text")}
          />
        </div>
      ) : (
        <div class="flows-stage">
          {adding && (
            <NodePalette
              editing={editing}
              onChosen={() => {
                setWatching(false);
                if (isNarrow()) setAdding(false);
              }}
            />
          )}
          <div class="flows-drawing">
            <div class="row flows-over">
              <Button
                small
                icon={adding ? "close" : "add"}
                label={adding ? t("Hide the list") : t("Add a node")}
                onClick={() => setAdding(!adding)}
              />
              {count > 0 && (
                <Button
                  small
                  class="flows-count"
                  icon="warning"
                  label={plural("{count} mistake", "{count} mistakes", { count })}
                  onClick={showMistakes}
                />
              )}
            </div>
            <Canvas
              graph={outline}
              palette={palette}
              states={watching ? states : undefined}
              selection={selection}
              onSelect={editing.select}
              actions={editing}
              arrangement={editing.arrangement.value}
              tools={
                <Button
                  kind="quiet"
                  iconOnly
                  icon="M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4"
                  label={t("Tidy up")}
                  onClick={editing.tidy}
                />
              }
            />
          </div>
        </div>
      )}
      <section class="flows-panel" ref={panel} aria-label={watching ? t("Trial") : t("Settings")}>
        {trial && (
          <div class="flows-switch">
            <Button small label={t("Settings")} pressed={!watching} onClick={() => setWatching(false)} />
            <Button small label={t("Trial")} pressed={watching} onClick={() => setWatching(true)} />
          </div>
        )}
        {watching ? (
          <Loaded resource={drawn}>
            {(drawn) => (
              <div class="form">
                <header class="flows-form-head">
                  <h2>{t("Result")}</h2>
                  <StateBadge state={drawn.run.state} />
                  <RunButtons small run={drawn.run} />
                </header>
                {trial?.text !== draft.text.value && (
                  <Callout>{t("You have changed the draft since this trial.")}</Callout>
                )}
                <Result drawn={drawn} palette={palette} />
                <h2>{t("Steps")}</h2>
                <Steps
                  drawn={drawn}
                  open={selection?.node}
                  onOpen={(node) => editing.select(node === undefined ? null : { node })}
                />
              </div>
            )}
          </Loaded>
        ) : !showsText ? (
          <Form editing={editing} />
        ) : count ? (
          <Mistakes editing={editing} />
        ) : (
          <p class="muted">{t("No mistakes.")}</p>
        )}
      </section>
    </div>
  );
}

export function EditorPage({ name }: { name: string }) {
  // A lost link loads everything again, and that must not start the draft anew.
  const opened = useRef<Draft>(undefined);
  const draft = useLoad(name, async () => (opened.current ??= await Draft.open(name)));
  const palette = useResource<Palette>("/api/flows/palette", { topics: "flows", gap: 5000 });
  return (
    <Loaded resource={draft}>
      {(draft) => <Loaded resource={palette}>{(palette) => <Editor draft={draft} palette={palette} />}</Loaded>}
    </Loaded>
  );
}
