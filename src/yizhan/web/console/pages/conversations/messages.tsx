// A chat's messages, each with what became of it.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import {
  api,
  Button,
  Empty,
  formatNumber,
  href,
  Icon,
  Loaded,
  type Mark,
  MarkBadge,
  Markdown,
  type Paged,
  session,
  showDialog,
  Time,
  Trace,
  toast,
  useLoad,
  VERDICTS,
  type Verdict,
} from "#console";
import { t } from "#words";

export const TOPICS = ["messages:posted", "jobs:worker", "approvals", "web:takeover"];
/** A silent turn or a delivery signals nothing, so it also looks now and then. */
export const FRESH = { topics: TOPICS, every: 3000 };

interface Line {
  id: number;
  at: number;
  role: string;
  state: string;
  withheld: boolean;
  name: string;
  text: string;
  html: string;
  files: string[];
  verdict: Verdict | null;
  hold: string | null;
}

const STATES: Record<string, Mark> = {
  waiting: [t("Being answered")],
  queued: [t("Sending")],
  sending: [t("Sending")],
  held: [t("Sent when they next write"), "warn"],
  failed: [t("Failed"), "bad"],
  recalled: [t("Withdrawn")],
  refused: [t("Turned away"), "warn"],
};
const HOLDS: Record<string, Mark> = {
  approved: [t("Dealt with by a person"), "good"],
  rejected: [t("Closed by a person")],
  expired: [t("Nobody answered in time"), "warn"],
  withdrawn: [t("No longer waiting")],
  outdated: [t("Out of date, not sent"), "warn"],
};

async function explain(message: number) {
  const path = `/api/conversations/messages/${message}/trace`;
  const { lines, seconds, ...turn } = await api.get<{ lines: string[]; seconds: number; chat: string; trace: number }>(
    path,
  );
  showDialog((close) => {
    async function pin() {
      const { id } = await api.post<{ id: number }>("/api/rehearsal/pins", turn);
      close();
      toast(t("Kept as pin {id}, under Rehearsal", { id }));
    }
    const children = (
      <>
        <Trace lines={lines} />
        <div class="row pager">
          <span class="muted">
            {t("It took {took} s.", { took: formatNumber(seconds, { maximumFractionDigits: 2 }) })}
          </span>
          {session().role === "owner" && <Button small label={t("Pin this conversation")} onClick={pin} />}
        </div>
      </>
    );
    return { title: t("Why?"), children };
  });
}

function Fate({ verdict, hold }: { verdict: Verdict; hold: string | null }) {
  if (hold !== "pending") return <MarkBadge mark={HOLDS[hold ?? ""] ?? VERDICTS[verdict]} />;
  return (
    <a class="badge accent" href={href("inbox")}>
      {t("Waiting for a person")}
    </a>
  );
}

function Bubble({ line, sought }: { line: Line; sought: boolean }) {
  const box = useRef<HTMLElement>(null);
  useLayoutEffect(() => void (sought && box.current?.scrollIntoView({ block: "center" })), [sought]);
  const ours = line.role !== "user";
  const state = STATES[line.state];
  if (line.withheld)
    return (
      <article data-ours={ours || undefined}>
        <small class="muted">{t("A message that is not for staff")}</small>
      </article>
    );
  return (
    <article ref={box} data-ours={ours || undefined} aria-current={sought || undefined}>
      <div class="conversations-bubble">
        {line.html ? <Markdown html={line.html} /> : <p class="verbatim">{line.text}</p>}
        {line.files.map((name) => (
          <div class="row muted" key={name}>
            <Icon name="file" />
            {name}
          </div>
        ))}
      </div>
      <footer class="row">
        <strong>{line.name || t("Yizhan")}</strong>
        <Time at={line.at} />
        {state && <MarkBadge mark={state} />}
        {line.verdict && !ours && <Fate verdict={line.verdict} hold={line.hold} />}
        {line.verdict && <Button small kind="quiet" label={t("Why?")} onClick={() => explain(line.id)} />}
      </footer>
    </article>
  );
}

/** The latest messages, or those around one. Earlier pages are added above, and kept fresh too. */
export function Messages({ chat, around }: { chat: string; around: number | null }) {
  const [pages, setPages] = useState(1);
  async function load() {
    const found: Paged<Line> = { items: [], next: null };
    for (let count = 0; count === 0 || (count < pages && found.next !== null); count++) {
      const page = await api.get<Paged<Line>>("/api/conversations/messages", { chat, around, cursor: found.next });
      found.items.push(...page.items);
      found.next = page.next;
    }
    return found;
  }
  const lines = useLoad(String(pages), load, FRESH);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard has to reach it.
    <div class="conversations-log" role="log" tabIndex={0} aria-label={t("Messages")}>
      <Loaded resource={lines}>
        {({ items, next }) => (
          <div>
            {next !== null && <Button small label={t("Earlier messages")} onClick={() => setPages(pages + 1)} />}
            {items.toReversed().map((line) => (
              <Bubble key={line.id} line={line} sought={line.id === around} />
            ))}
            {!items.length && <Empty title={t("No messages here")} />}
          </div>
        )}
      </Loaded>
    </div>
  );
}
