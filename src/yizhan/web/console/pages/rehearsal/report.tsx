// What would change, side by side.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import {
  api,
  Badge,
  Button,
  Callout,
  Card,
  Empty,
  Facts,
  formatNumber,
  href,
  Loaded,
  type Mark,
  MarkBadge,
  Markdown,
  Pager,
  SelectField,
  Stats,
  Time,
  toast,
  usePaged,
  VERDICTS,
  type Verdict,
} from "#console";
import { t } from "#words";
import { describeSpend, type Spend } from "./spend";

type Side = "before" | "after" | "happened";
type Change = "changed" | "silenced" | "woken" | "reworded" | "indirect" | "same";

export interface Findings extends Record<"before" | "after" | "spent", Spend> {
  counts: Partial<Record<Change, number>>;
  left_out: number;
  stopped: string;
  broken_pins: number[];
  warnings: string[];
}

interface Turn extends Record<Side, { verdict: Verdict; private: boolean }> {
  trace: number;
  chat: string;
  asker: string;
  at: number;
  question: string;
  change: Change;
  pin: number | null;
  breaks_pin: boolean;
}

interface Compared extends Record<`${Side}_html`, string> {
  turn: Turn;
  reasons: Record<Side, string>;
}

const CHANGES: Record<Change, Mark> = {
  changed: [t("Changed"), "accent"],
  silenced: [t("Newly silent"), "bad"],
  woken: [t("Newly answered"), "good"],
  reworded: [t("Reworded"), "warn"],
  indirect: [t("After a changed turn")],
  same: [t("The same")],
};
const SIDES: Record<Side, string> = { happened: t("As pinned"), before: t("Now"), after: t("With the change") };
const INDIRECT = t(
  "The change reaches these only through what was said before them, so their other wording may be chance.",
);

const Answer = ({ compared, side }: { compared: Compared; side: Side }) => (
  <div class="rehearsal-side" data-side={side}>
    <div class="row">
      <h3>{SIDES[side]}</h3>
      {compared.turn[side].private && <Badge>{t("In private")}</Badge>}
      <MarkBadge mark={VERDICTS[compared.turn[side].verdict]} />
    </div>
    <Markdown html={compared[`${side}_html`]} />
    <small class="muted">{compared.reasons[side]}</small>
  </div>
);

function Comparison({ compared }: { compared: Compared }) {
  const { chat, trace, asker, at, question, change, pin, breaks_pin } = compared.turn;
  async function keep() {
    const { id } = await api.post<{ id: number }>("/api/rehearsal/pins", { chat, trace });
    toast(t("What really happened is kept as pin {id}", { id }));
  }
  return (
    <article class="rehearsal-turn">
      <div class="row">
        {breaks_pin && <Badge tone="bad">{t("Not as pinned")}</Badge>}
        {!(breaks_pin && change === "same") && <MarkBadge mark={CHANGES[change]} />}
        <span class="muted">
          <a href={href("conversations", "chat", chat)}>{[...new Set([asker, chat])].join(" · ")}</a> · <Time at={at} />
        </span>
        {pin ? <Badge>{t("Pin {pin}", { pin })}</Badge> : <Button small label={t("Pin")} onClick={keep} />}
      </div>
      <strong class="verbatim">{question}</strong>
      <div class="rehearsal-sides">
        {breaks_pin && <Answer compared={compared} side="happened" />}
        <Answer compared={compared} side="before" />
        {change !== "same" && <Answer compared={compared} side="after" />}
      </div>
    </article>
  );
}

function Turns({ actions }: { actions: ComponentChildren }) {
  const [change, setChange] = useState("");
  const list = usePaged<Compared>("/api/rehearsal/turns", { query: { change: change || null } });
  const kinds = Object.entries(CHANGES).map(([name, [label]]): [string, string] => [name, label]);
  const filter = (
    <SelectField
      hideLabel
      label={t("Show")}
      options={[["", t("All that differ")], ...kinds]}
      value={change}
      onChange={setChange}
    />
  );
  const empty = <Empty icon="check" title={change ? t("No such turns") : t("No answer would change")} />;
  return (
    <Card
      class="rehearsal-turns"
      title={t("Side by side")}
      about={change === "indirect" && INDIRECT}
      actions={[filter, actions]}
    >
      <Loaded resource={list}>
        {({ items }) =>
          items.length
            ? items.map((each) => <Comparison key={`${each.turn.pin} ${each.turn.trace}`} compared={each} />)
            : empty
        }
      </Loaded>
      <Pager list={list} />
    </Card>
  );
}

export function Report({ findings, children }: { findings: Findings; children: ComponentChildren }) {
  const { counts, stopped, broken_pins, warnings, left_out } = findings;
  const notes = [
    stopped && t("It stopped early. {stopped}", { stopped }),
    broken_pins.length > 0 && t("Broken pins: {pins}", { pins: broken_pins.join(", ") }),
    ...warnings,
  ];
  const tiles = (Object.keys(CHANGES) as Change[])
    .filter((change) => change !== "indirect" || counts.indirect)
    .map((change) => ({ label: CHANGES[change][0], value: formatNumber(counts[change] ?? 0) }));
  const costs: [string, string][] = [
    [t("These turns take now"), describeSpend(findings.before)],
    [t("With the change"), describeSpend(findings.after)],
    [t("The rehearsal took"), describeSpend(findings.spent)],
  ];
  if (left_out) costs.push([t("Left out"), t("{count}, as erased or resting on media", { count: left_out })]);
  return (
    <>
      {notes.filter(Boolean).map((note, place) => (
        <Callout key={place} tone="bad">
          {note}
        </Callout>
      ))}
      <Stats tiles={tiles} />
      <Turns actions={children} />
      <Card title={t("Cost")}>
        <Facts pairs={costs} />
      </Card>
    </>
  );
}
