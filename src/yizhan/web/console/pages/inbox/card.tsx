// What an item shows, whether it waits or has been decided.

import type { ComponentChildren } from "preact";
import { Badge, formatDate, href, Icon, type Mark, MarkBadge, Markdown, Time } from "#console";
import { t } from "#words";
import { type Assignment, type Item, type Line, titleOf } from "./item";

const STATES: Record<string, Mark> = {
  approved: [t("Approved"), "good"],
  rejected: [t("Rejected"), "bad"],
  expired: [t("Expired"), "warn"],
  withdrawn: [t("Withdrawn")],
  outdated: [t("Out of date, not sent"), "warn"],
  unsent: [t("Not sent"), "warn"],
};
const OF_QUESTIONS: Record<string, Mark> = { approved: [t("Answered"), "good"], rejected: [t("Closed")] };

function Holder({ assignment: { assignee, mine, due } }: { assignment: Assignment }) {
  const when = due ? formatDate(due) : "";
  const late = due !== null && due * 1000 < Date.now();
  return (
    <>
      {mine ? (
        <Badge tone="good">{t("Yours")}</Badge>
      ) : (
        assignee && <Badge>{t("{assignee} has it", { assignee })}</Badge>
      )}
      {when && (
        <Badge tone={late ? "bad" : "warn"}>
          {late ? t("Overdue since {when}", { when }) : t("Due {when}", { when })}
        </Badge>
      )}
    </>
  );
}

const LaterLine = ({ line: { at, name, text, html, files } }: { line: Line }) => (
  <li>
    <small class="row">
      <strong>{name || t("Yizhan")}</strong>
      <Time at={at} />
    </small>
    {html ? <Markdown html={html} /> : <p class="verbatim">{text}</p>}
    {files.map((file) => (
      <span class="row muted" key={file}>
        <Icon name="file" />
        {file}
      </span>
    ))}
  </li>
);

/** What was asked, and what has been said since. */
export function Asked({ item: { html, conversation } }: { item: Item }) {
  const later = conversation?.later ?? [];
  return (
    <>
      <Markdown html={html} />
      {later.length > 0 && (
        <div class="inbox-part">
          <small class="muted">{t("Since then")}</small>
          <ol class="inbox-later">
            {later.map((line) => (
              <LaterLine key={line.id} line={line} />
            ))}
          </ol>
        </div>
      )}
    </>
  );
}

export const Earlier = ({ item: { earlier } }: { item: Item }) =>
  earlier && (
    <div class="inbox-part">
      <small class="muted">{t("Answered before, for someone else")}</small>
      <strong class="verbatim">{earlier.question}</strong>
      <p class="verbatim">{earlier.answer}</p>
    </div>
  );

export function Outcome({ item: { kind, state, unsent, decided_by, decided_at, text } }: { item: Item }) {
  const mark = (kind === "handoff" && OF_QUESTIONS[state]) || STATES[unsent ? "unsent" : state];
  return (
    <div class="inbox-part inbox-outcome">
      <div class="row">
        {mark && <MarkBadge mark={mark} />}
        <strong>{decided_by}</strong>
        {decided_at && <Time at={decided_at} />}
      </div>
      {text && <p class="verbatim">{text}</p>}
    </div>
  );
}

export function ItemCard({ item, children }: { item: Item; children: ComponentChildren }) {
  const { assignment, conversation, chat } = item;
  // A waiting item opens the chat's end, where a reply is written. A decided one opens its own place.
  const place = item.state !== "pending" && conversation?.message ? [conversation.message] : [];
  return (
    <article class="card inbox-card" aria-label={titleOf(item)}>
      <div class="row inbox-head">
        <Badge tone="accent">{titleOf(item)}</Badge>
        {assignment && assignment.other_teams.length > 0 && <Badge>{assignment.team}</Badge>}
        {assignment && item.state === "pending" && <Holder assignment={assignment} />}
        {conversation ? (
          <a href={href("conversations", "chat", chat, ...place)}>
            {t("Open the chat with {name}", { name: conversation.name || chat })}
          </a>
        ) : (
          <span class="muted">{chat}</span>
        )}
        <Time at={item.created} />
      </div>
      <Asked item={item} />
      {children}
    </article>
  );
}
