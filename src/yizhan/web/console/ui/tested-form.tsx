// Forms for settings that can be tried before they are saved.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { t } from "#words";
import { type FieldProps, ParsedField } from "./fields";
import { Form, reveal } from "./form";
import { Callout } from "./layout";
import { toast } from "./toast";

interface Props<Values> {
  /** Resolves to what it found, and saves nothing. */
  test: (values: Values) => Promise<{ found: string }>;
  save: (values: Values) => Promise<unknown>;
  children: ComponentChildren;
}

export function TestedForm<Values>({ test, save, children }: Props<Values>) {
  const [found, setFound] = useState("");
  async function tryIt(values: Values) {
    setFound("");
    setFound((await test(values)).found);
  }
  async function saveIt(values: Values) {
    await save(values);
    toast(t("Saved"));
  }
  return (
    <Form
      submit={t("Save")}
      onSubmit={saveIt}
      also={[{ label: t("Test"), onSubmit: tryIt }]}
      onInput={() => setFound("")}
    >
      {children}
      {found && (
        <div ref={reveal}>
          <Callout tone="good">{t("No problem found: {found}", { found })}</Callout>
        </div>
      )}
    </Form>
  );
}

export type GroupMap = Record<string, string[]>;

function parseGroups(text: string): GroupMap {
  const groups = new Map<string, string[]>();
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const [, ours, theirs] = line.match(/^\s*([^:：]+?)\s*[:：]\s*(\S.*?)\s*$/) ?? [];
    if (!ours || !theirs) throw new Error(t("Write “{line}” as our group, a colon, and theirs.", { line }));
    groups.set(ours, [...(groups.get(ours) ?? []), theirs]);
  }
  return Object.fromEntries(groups);
}

const writeGroups = (groups: GroupMap) =>
  Object.entries(groups)
    .flatMap(([ours, theirs]) => theirs.map((name) => `${ours}: ${name}`))
    .join("\n");

/** Which of somebody else's groups make up each of ours. */
export const GroupsField = (props: Partial<FieldProps<GroupMap>> & { placeholder: string }) => (
  <ParsedField name="groups" label={t("Groups")} {...props} blank={{}} write={writeGroups} parse={parseGroups} />
);
