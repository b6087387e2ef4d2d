// Audiences, passages and reports, as every tab shows them.

import { AudiencePicker, api, ask, audienceOf, Badge, Button, EVERYONE, formatNumber } from "#console";
import { t } from "#words";

export interface Library {
  groups: string[];
  watched: { source: string; problem: string }[];
}

export interface Incomplete {
  name: string;
  omissions: { what: string; count: number; places: string[] }[];
}

export interface Copy {
  source: string;
  original: string;
}

export type MemberState = "" | "separate" | "replaced" | "removed";

export interface Report {
  added: number;
  unchanged: number;
  failures: { name: string; problem: string }[];
  quarantined: Copy[];
  left_out: Incomplete[];
  kept: { name: string; state: MemberState }[];
}

export interface FoundPassage {
  id: number;
  document: string;
  where: string;
  text: string;
  audience: string[];
  score: number | null;
}

export const shortName = (source: string) => source.replace(/^upload:/, "");

export const omission = (what: string, count: number) => t("{what}: {count}", { what, count: formatNumber(count) });

/** One line for all that was left out of a file or a zip, or nothing. */
export function leftOut(files: Incomplete[]) {
  const counts = new Map<string, number>();
  for (const { what, count } of files.flatMap((file) => file.omissions))
    counts.set(what, (counts.get(what) ?? 0) + count);
  const parts = [...counts].map(([what, count]) => omission(what, count)).join(" · ");
  return parts && t("Left out: {parts}", { parts });
}

/** What went wrong in an import, a line for each thing. */
export const remarks = ({ failures, quarantined }: Report, name = "") =>
  [
    ...failures.map((each) => (each.name === name ? each.problem : `${each.name}: ${each.problem}`)),
    ...quarantined.map(({ source, original }) =>
      t("{name} repeats the restricted {original}, and waits for your decision.", {
        name: shortName(source),
        original: shortName(original),
      }),
    ),
  ].join("\n");

export function keptLine({ name, state }: Report["kept"][number]) {
  if (state === "removed") return t("{name} stays removed.", { name });
  if (state === "replaced") return t("{name} stays as you replaced it.", { name });
  return t("{name} keeps its own readers.", { name });
}

export const Readers = ({ labels }: { labels: string[] }) => (
  <span class="knowledge-badges">
    {labels.map((label) =>
      label === "everyone" ? (
        <Badge key={label}>{EVERYONE}</Badge>
      ) : (
        <Badge key={label} tone="warn">
          {label === "nobody" ? t("Nobody") : label.replace(/^\w+:/, "")}
        </Badge>
      ),
    )}
    {!labels.length && "–"}
  </span>
);

export const ReadersField = ({ groups, labels = [] }: { groups: string[]; labels?: string[] }) => (
  <AudiencePicker
    name="audience"
    required
    groups={groups}
    initial={audienceOf(labels)}
    hint={t("Groups are made under People.")}
  />
);

export const Passage = ({ document, where, text, audience, score }: FoundPassage) => (
  <article class="knowledge-passage">
    <div class="row">
      <strong>{document}</strong>
      <span class="muted">{where}</span>
      {score !== null && (
        <>
          <Readers labels={audience} />
          <Badge tone="accent">{formatNumber(score, { minimumFractionDigits: 2, maximumFractionDigits: 2 })}</Badge>
        </>
      )}
    </div>
    <p class="verbatim">{text}</p>
  </article>
);

interface ActionProps {
  source: string;
  title: string;
  labels: string[];
  groups: string[];
  onDone: () => unknown;
}

/** For a document, or one file in a zip. */
export function DocumentActions({ source, title, labels, groups, onDone }: ActionProps) {
  const restrict = () =>
    ask<{ audience: string[] }>({
      title: t("Who may read {name}?", { name: title }),
      fields: <ReadersField groups={groups} labels={labels} />,
      submit: t("Save"),
      onSubmit: ({ audience }) => api.put("/api/knowledge/documents/audience", { source, audience }).then(onDone),
    });
  const remove = () =>
    ask({
      title: t("Remove {name}?", { name: title }),
      about: t("It is no longer used in answers."),
      submit: t("Remove"),
      danger: true,
      onSubmit: () => api.post("/api/knowledge/documents/remove", { source }).then(onDone),
    });
  return (
    <>
      <Button kind="quiet" icon="edit" iconOnly label={t("Change readers")} onClick={restrict} />
      <Button kind="quiet" icon="remove" iconOnly label={t("Remove")} onClick={remove} />
    </>
  );
}
