// Why a person may read something, and what they would be told.

import { useState } from "preact/hooks";
import { api, Badge, Card, Facts, Form, isRunning, locale, Markdown, TextField } from "#console";
import { t } from "#words";
import type { Person, Reason } from "./standing";

interface Hit {
  document: string;
  audience: string[];
}

const listOf = (items: string[]) => new Intl.ListFormat(locale).format(new Set(items));

function giverOf({ giver, identity }: Reason) {
  const [kind, name = ""] = giver.split(" ");
  if (kind === "config") return t("the config lists {identity}", { identity });
  return kind === "directory"
    ? t("the {name} directory says so", { name })
    : t("single sign-on ({name}) said so", { name });
}

const because = (reasons: Reason[]) => listOf(reasons.map(giverOf));

function whyAllowed(audience: string[], { reasons, identity, linked }: Person) {
  if (audience.includes("everyone")) return t("It is for everyone.");
  const group = reasons.find((each) => audience.includes(`group:${each.group}`))?.group;
  if (group)
    return t("In {group}: {reasons}.", { group, reasons: because(reasons.filter((each) => each.group === group)) });
  if ([identity, ...linked].some((each) => audience.includes(`person:${each}`))) return t("It names them.");
}

function Permission({ audience, person }: { audience: string[]; person: Person }) {
  if (person.departed) return <Badge tone="bad">{t("Has left")}</Badge>;
  const allowed = whyAllowed(audience, person);
  const readers = listOf(audience.map((label) => label.slice(label.indexOf(":") + 1)));
  return (
    <div class="row">
      {allowed ? <Badge tone="good">{t("May read")}</Badge> : <Badge tone="bad">{t("May not read")}</Badge>}
      {allowed ?? (readers ? t("It is for {readers}.", { readers }) : t("It is for nobody."))}
    </div>
  );
}

function Trial({ person }: { person: Person }) {
  const [found, setFound] = useState<{ html: string; documents: [string, string[]][] }>();
  async function search({ q }: { q: string }) {
    const as = (reader: string) => api.get<{ html: string; hits: Hit[] }>("/api/knowledge/search", { q, reader });
    const [{ html }, { hits }] = await Promise.all([as(person.identity), as("")]);
    setFound({ html, documents: [...new Map(hits.map((hit) => [hit.document, hit.audience]))] });
  }
  return (
    <>
      <Form submit={t("Ask")} onSubmit={search}>
        <TextField
          name="q"
          label={t("Ask as this person")}
          required
          hint={t("The reply with no chat model, and the nearest documents. Nothing is sent.")}
        />
      </Form>
      <div class="stack" role="status">
        {found && (
          <>
            {person.departed ? <p class="muted">{t("They would get no reply.")}</p> : <Markdown html={found.html} />}
            <Facts
              pairs={found.documents.map(([name, audience]) => [
                name,
                <Permission key={name} audience={audience} person={person} />,
              ])}
            />
          </>
        )}
      </div>
    </>
  );
}

export function Access({ person }: { person: Person }) {
  const groups = [...Map.groupBy(person.reasons, ({ group }) => group)];
  const none = person.departed ? t("Nothing: they have left.") : t("What is for everyone. They are in no group.");
  return (
    <Card title={t("What they may read")}>
      {groups.length ? (
        <Facts pairs={groups.map(([group, reasons]) => [group, because(reasons)])} />
      ) : (
        <p class="muted">{none}</p>
      )}
      {isRunning("knowledge") && <Trial person={person} />}
    </Card>
  );
}
