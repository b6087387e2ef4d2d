// What a run came to, what it waits for, and what each of its nodes did.

import { useMemo } from "preact/hooks";
import { api, ask, Badge, Button, Callout, canOpen, formatDate, href, Loaded, useResource } from "#console";
import { plural, t } from "#words";
import { portName, titleOf, typeOf } from "./names";
import { NodeIcon, StateBadge } from "./parts";
import { asText, type DrawnRun, type Palette, type Run, type RunNode, type Values, type Wait } from "./types";

const LONGEST_SHOWN = 20_000;
const MOST_WAITS = 10;

export const isLive = ({ state }: Run) => state === "running" || state === "waiting";
const steer = (run: Run, action: string, body?: object) => api.post(`/api/flows/runs/${run.id}/${action}`, body);

export function useRun(id: number | string | null) {
  const path = id === null ? null : `/api/flows/runs/${encodeURIComponent(id)}`;
  const drawn = useResource<DrawnRun>(path, { topics: "flows", gap: 200 });
  const nodes = drawn.data?.nodes;
  return {
    drawn,
    states: useMemo(() => nodes && new Map(nodes.map(({ id, progress }) => [id, progress.state])), [nodes]),
  };
}

function shown(value: unknown) {
  if (Array.isArray(value) && value.length && value.every((each) => typeof each === "string" && /^.+$/.test(each)))
    return value.join("\n");
  return typeof value === "object" && value ? JSON.stringify(value, null, 2) : asText(value);
}

export function ValueList({ values, label = (name) => name }: { values: Values; label?: (name: string) => string }) {
  return (
    <dl class="flows-values">
      {Object.entries(values).map(([name, value]) => {
        const text = shown(value);
        return (
          <div key={name}>
            <dt>{label(name)}</dt>
            <dd class="verbatim">{text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text || "–"}</dd>
          </div>
        );
      })}
    </dl>
  );
}

export function RunButtons({ run, small }: { run: Run; small?: boolean }) {
  const cancel = () =>
    ask({
      title: t("Cancel this run?"),
      submit: t("Cancel the run"),
      danger: true,
      onSubmit: () => steer(run, "cancel"),
    });
  if (isLive(run)) return <Button small={small} label={t("Cancel the run")} onClick={cancel} />;
  return run.state === "completed" ? null : (
    <Button small={small} label={t("Resume")} onClick={() => steer(run, "resume", {})} />
  );
}

function Choice({ wait: { run, node, given }, palette }: { wait: Wait; palette: Palette }) {
  const choose = (choice: string) => () => steer(run, "choice", { node: node.id, choice });
  const label = (name: string) => typeOf(palette, node.type)?.fields.find((each) => each.name === name)?.label ?? name;
  const asks = node.type === "human_intervention";
  const real = asks ? t("Ask them for real") : node.type === "wait" ? t("Wait for real") : t("Do it for real");
  return (
    <>
      <p>
        {asks
          ? t("A real run would ask a person now. Nobody has been asked.")
          : t("A real run would do this now. Nothing has been done.")}
      </p>
      <ValueList values={given} label={label} />
      <div class="row">
        <Button
          small
          kind="primary"
          label={asks ? t("Pretend it is approved") : t("Pretend")}
          onClick={choose("pretend")}
        />
        {asks && <Button small label={t("Pretend it is rejected")} onClick={choose("reject")} />}
        <Button small label={real} onClick={choose("real")} />
      </div>
    </>
  );
}

function Waiting({ wait, palette }: { wait: Wait; palette: Palette }) {
  const { run, node } = wait;
  const { choice, due, error } = node.progress;
  const within = run.item ? t("{flow}, item {item}", { flow: run.flow, item: run.item }) : run.parent && run.flow;
  const time = due && formatDate(due, { dateStyle: "medium", timeStyle: "medium" });
  return (
    <div class="flows-wait">
      <h3>
        <NodeIcon type={node.type} />
        {[node.name, titleOf(palette, node.type), within].filter(Boolean).join(" · ")}
      </h3>
      {choice === "asked" ? (
        <Choice wait={wait} palette={palette} />
      ) : time ? (
        <p>
          {error ? t("It is tried again at {time}. {error}", { time, error }) : t("It waits until {time}.", { time })}
        </p>
      ) : (
        <div class="row">
          {t("It waits for approval.")}
          {canOpen("inbox") && <Button small label={t("Decide in the Inbox")} href={href("inbox")} />}
        </div>
      )}
    </div>
  );
}

export function Result({ drawn: { run, outputs, waits }, palette }: { drawn: DrawnRun; palette: Palette }) {
  const more = waits.length - MOST_WAITS;
  const any = Object.keys(outputs).length > 0;
  return (
    <div class="stack flows-result" aria-live="polite">
      {run.error && <Callout tone="bad">{run.error}</Callout>}
      {any && <ValueList values={outputs} />}
      {waits.slice(0, MOST_WAITS).map((wait) => (
        <Waiting key={`${wait.run.id} ${wait.node.id}`} wait={wait} palette={palette} />
      ))}
      {more > 0 && (
        <p class="muted">{plural("{count} more is waiting.", "{count} more are waiting.", { count: more })}</p>
      )}
      {!any && run.state === "completed" && <p class="muted">{t("It is done, and hands back no result.")}</p>}
      {!any && run.state === "cancelled" && <p class="muted">{t("It was cancelled before it had a result.")}</p>}
      {!any && !waits.length && isLive(run) && <p class="muted">{t("It is running…")}</p>}
    </div>
  );
}

function NodeValues({ run, node }: { run: Run; node: RunNode }) {
  const options = { query: { node: node.id }, topics: "flows" };
  const values = useResource<{ inputs: Values; outputs: Values; runs: Run[] }>(
    `/api/flows/runs/${run.id}/node`,
    options,
  );
  const reset = () =>
    ask({
      title: t("Run again from {name}?", { name: node.name }),
      about: t("This node and all after it run afresh. Whatever they sent or wrote is done again."),
      submit: t("Run again"),
      danger: true,
      onSubmit: () => steer(run, "resume", { reset: [node.id] }),
    });
  const side = (title: string, given: Values, side: "input" | "output") =>
    Object.keys(given).length > 0 && (
      <div>
        <h3>{title}</h3>
        <ValueList values={given} label={(port) => portName(node.type, port, side)} />
      </div>
    );
  return (
    <div class="stack">
      {node.progress.error && <p class="problem">{node.progress.error}</p>}
      <Loaded resource={values}>
        {({ inputs, outputs, runs }) => (
          <>
            {side(t("It was given"), inputs, "input")}
            {side(t("It gave"), outputs, "output")}
            {runs.map(({ id, flow, item, state }) => (
              <div class="row" key={id}>
                <a href={href("flows", "runs", id)}>{item ? t("{flow}, item {item}", { flow, item }) : flow}</a>
                <StateBadge state={state} />
              </div>
            ))}
          </>
        )}
      </Loaded>
      {node.progress.state === "pending" ? (
        <p class="muted">{t("The run has not come this far.")}</p>
      ) : (
        <div>
          <Button small label={t("Run again from here")} onClick={reset} />
        </div>
      )}
    </div>
  );
}

interface StepsProps {
  drawn: DrawnRun;
  open?: string;
  onOpen(node: string | undefined): void;
}

export function Steps({ drawn: { run, nodes }, open, onOpen }: StepsProps) {
  return (
    <ul class="flows-list">
      {nodes.map((node) => {
        const { state, choice } = node.progress;
        const pretended = state === "completed" && ["pretend", "reject"].includes(choice);
        return (
          <li key={node.id}>
            <button
              type="button"
              aria-expanded={open === node.id}
              onClick={() => onOpen(open === node.id ? undefined : node.id)}
            >
              <NodeIcon type={node.type} />
              <span>{node.name}</span>
              {pretended ? <Badge>{t("Pretended")}</Badge> : <StateBadge state={state} />}
            </button>
            {open === node.id && <NodeValues run={run} node={node} />}
          </li>
        );
      })}
    </ul>
  );
}
