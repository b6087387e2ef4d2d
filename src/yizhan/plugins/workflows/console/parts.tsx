// Small parts that the list, the editor and the run's page share.

import type { ComponentChildren } from "preact";
import { api, ask, Badge, Button, href, Icon, navigate, SelectField, TextField } from "#console";
import { t } from "#words";
import { lookOf, STATES } from "./names";
import { asText, type Input, type ListedFlow, type Run, type State, type Values } from "./types";

export const StateBadge = ({ state }: { state: State }) => <Badge tone={STATES[state][1]}>{STATES[state][0]}</Badge>;

export const Back = () => <Button kind="quiet" iconOnly icon="back" label={t("All workflows")} href={href("flows")} />;

export function NodeIcon({ type }: { type: string }) {
  const [icon, series] = lookOf(type);
  return (
    <span class={`flows-icon series-${series}`}>
      <Icon name={icon} />
    </span>
  );
}

export const INPUT_TYPES: Record<string, string> = {
  any: t("Anything"),
  string: t("Text"),
  number: t("Number"),
  integer: t("Whole number"),
  boolean: t("Yes or no"),
  array: t("List, as JSON"),
  object: t("Object, as JSON"),
};

function InputField({ input, at, last }: { input: Input; at: number; last?: unknown }) {
  const { name, type, description } = input;
  const shared = {
    // The server names a field as inputs.NAME, and a form would take a dot in the name for nesting.
    name: name.includes(".") ? `inputs.#${at}` : `inputs.${name}`,
    label: name,
    hint: description || (type === "any" ? undefined : INPUT_TYPES[type]),
    required: input.required && input.default === null,
    initial: asText(last),
  };
  if (type.startsWith("bool")) {
    const options = { "": "", true: t("Yes"), false: t("No") };
    return <SelectField {...shared} initial={asText(last ?? input.default)} options={options} />;
  }
  const rows = ["array", "list", "object", "dict"].includes(type) ? 3 : undefined;
  return <TextField {...shared} rows={rows} code={!!rows} placeholder={asText(input.default)} />;
}

interface RunQuestion {
  title: string;
  about: string;
  submit: string;
  inputs: Input[];
  last?: Values;
  more?: ComponentChildren;
  start(inputs: Values, others: Values): unknown;
}

export function askForInputs({ inputs, last, more, start, ...words }: RunQuestion) {
  ask<{ inputs?: Values }>({
    ...words,
    fields: (
      <>
        {inputs.map((input, at) => (
          <InputField key={input.name} input={input} at={at} last={last?.[input.name]} />
        ))}
        {more}
      </>
    ),
    onSubmit: ({ inputs: given = {}, ...others }) =>
      start(Object.fromEntries(inputs.map(({ name }, at) => [name, given[name] ?? given[`#${at}`]])), others),
  });
}

export function askToStart({ name, inputs }: Pick<ListedFlow, "name" | "inputs">) {
  askForInputs({
    title: t("Start {name}", { name }),
    about: t("It runs for real, with your permissions."),
    submit: t("Start"),
    inputs,
    async start(inputs) {
      navigate(href("flows", "runs", (await api.post<Run>("/api/flows/runs", { flow: name, inputs })).id));
    },
  });
}

export const NameField = ({ initial }: { initial?: string }) => (
  <TextField
    name="name"
    label={t("Name")}
    required
    initial={initial}
    hint={t("People start it in chat with /flow and this name.")}
  />
);
