// Choosing who may read something.

import { t } from "#words";
import { CheckList, type FieldProps } from "./fields";

export const EVERYONE = t("Everyone");

/** The names that the API takes, from the labels that it gives, such as `group:hr`. */
export const audienceOf = (labels: string[]) =>
  labels.flatMap((label) => (label === "everyone" ? label : (label.match(/^group:(.+)/)?.[1] ?? [])));

/** Its value is `["everyone"]`, or the names of groups. Nothing is ticked until someone chooses. */
export function AudiencePicker({ groups, ...props }: Partial<FieldProps<string[]>> & { groups: string[] }) {
  const names = new Set([...groups, ...(props.value ?? props.initial ?? [])].filter((name) => name !== "everyone"));
  const options = [...names].map((name): [string, string] => [name, name]);
  return (
    <CheckList
      label={t("Who may read it")}
      {...props}
      alone="everyone"
      options={[["everyone", EVERYONE], ...options]}
    />
  );
}
