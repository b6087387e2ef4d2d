// Fields made from a JSON schema, such as pydantic writes.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { t } from "#words";
import { Button } from "./button";
import {
  CheckField,
  CheckList,
  type FieldProps,
  ListField,
  NumberField,
  ParsedField,
  SelectField,
  TextField,
} from "./fields";
import { Form, type FormProps } from "./form";

export interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  examples?: unknown[];
  enum?: unknown[];
  const?: unknown;
  /** `password` hides the text. `multiline` and `code` give it a box. */
  format?: string;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  anyOf?: Schema[];
  $ref?: string;
  $defs?: Record<string, Schema>;
}

type Values = Record<string, unknown>;

/** Gives a field of the page's own in place of the usual one, null for none, or undefined to leave it be. */
export type CustomField = (field: FieldProps<unknown> & { name: string }, schema: Schema) => ComponentChildren;

interface Context {
  root: Schema;
  custom?: CustomField;
}

/** Follows references, and reads "this or null" as "this". */
function resolve({ $ref, ...schema }: Schema, root: Schema): Schema {
  if ($ref) return resolve({ ...root.$defs?.[$ref.split("/").at(-1) ?? ""], ...schema }, root);
  const { anyOf, ...rest } = schema;
  const choices = anyOf?.filter(({ type }) => type !== "null");
  return choices?.length === 1 ? resolve({ ...choices[0], ...rest }, root) : schema;
}

function parseJson(text: string) {
  try {
    return text.trim() ? JSON.parse(text) : undefined;
  } catch {
    throw new Error(t('Write this as JSON, such as "text", 12, [1, 2] or {"key": "value"}.'));
  }
}

type Shown = FieldProps<unknown> & { name: string; onChange: (value: unknown) => void };

function Choice({ field, schema }: { field: Shown; schema: Schema }) {
  const choices = schema.enum ?? [];
  const options = choices.map((each): [string, string] => [String(each), String(each)]);
  if (schema.default == null) options.unshift(["", ""]);
  const onChange = (key: string) => field.onChange(choices.find((each) => String(each) === key));
  return (
    <SelectField
      {...(field as FieldProps<string>)}
      {...{ options, onChange }}
      value={String(field.value ?? schema.default ?? "")}
    />
  );
}

function Rows({ field, items, ...context }: Context & { field: Shown; items: Schema }) {
  const rows = (field.value ?? []) as Values[];
  return (
    <fieldset class="group">
      <legend>{field.label}</legend>
      {field.hint && <small class="muted">{field.hint}</small>}
      {rows.map((row, at) => (
        <div class="group-row" key={at}>
          <div class="form">
            <Properties
              {...context}
              schema={items}
              name={`${field.name}.${at}`}
              value={row}
              onChange={(changed) => field.onChange(rows.with(at, changed))}
            />
          </div>
          <Button
            kind="quiet"
            icon="remove"
            iconOnly
            label={t("Remove row {number}", { number: at + 1 })}
            onClick={() => field.onChange(rows.toSpliced(at, 1))}
          />
        </div>
      ))}
      <div>
        <Button small icon="add" label={t("Add a row")} onClick={() => field.onChange([...rows, {}])} />
      </div>
    </fieldset>
  );
}

function Property({ field, schema, ...context }: Context & { field: Shown; schema: Schema }) {
  const own = context.custom?.(field, schema);
  if (own !== undefined) return <>{own}</>;
  const { type, format, minLength, maxLength } = schema;
  const items = schema.items && resolve(schema.items, context.root);
  const example = schema.default ?? schema.examples?.[0];
  const placeholder = example == null || typeof example === "object" ? undefined : String(example);
  const as = <T,>(blank: T) => ({ ...(field as FieldProps<T>), value: (field.value ?? blank) as T });

  if (schema.enum) return <Choice field={field} schema={schema} />;
  if (type === "boolean") return <CheckField {...as(schema.default === true)} required={false} />;
  if (type === "number" || type === "integer") {
    return (
      <NumberField
        {...as<number | null>(null)}
        whole={type === "integer"}
        min={schema.minimum}
        max={schema.maximum}
        placeholder={placeholder}
      />
    );
  }
  if (type === "string") {
    const rows = format === "multiline" || format === "code" || String(field.value).includes("\n") ? 4 : undefined;
    return (
      <TextField
        {...as("")}
        {...{ rows, placeholder, minLength, maxLength }}
        code={format === "code"}
        type={format === "password" ? "password" : "text"}
      />
    );
  }
  if (items?.enum && items.type === "string") {
    return (
      <CheckList
        {...as((schema.default ?? []) as string[])}
        options={items.enum.map((each) => [String(each), String(each)])}
      />
    );
  }
  if (items?.type === "string") {
    return (
      <ListField
        {...as((schema.default ?? []) as string[])}
        hint={[field.hint, t("One on each line.")].filter(Boolean).join(" ")}
      />
    );
  }
  if (items?.properties) return <Rows {...context} field={field} items={items} />;
  if (schema.properties) {
    return (
      <fieldset class="group">
        <legend>{field.label}</legend>
        {field.hint && <small class="muted">{field.hint}</small>}
        <Properties
          {...context}
          schema={schema}
          name={field.name}
          value={(field.value ?? {}) as Values}
          onChange={field.onChange}
        />
      </fieldset>
    );
  }
  const write = (value: unknown) => (value == null ? "" : JSON.stringify(value, null, 2));
  return <ParsedField {...as<unknown>(null)} code blank={null} write={write} parse={parseJson} />;
}

interface FieldsProps {
  schema: Schema;
  value: Values;
  /** A field that is emptied leaves the value, so that its default applies. */
  onChange: (value: Values) => void;
  /** Goes before the fields' dotted names. */
  name?: string;
  custom?: CustomField;
}

function Properties({ schema, value, onChange, name, ...context }: FieldsProps & Context) {
  const fields = Object.entries(schema.properties ?? {}).map(([key, described]) => {
    const property = resolve(described, context.root);
    if ("const" in property) return null;
    const field: Shown = {
      name: name ? `${name}.${key}` : key,
      label: property.title ?? key,
      hint: property.description,
      required: schema.required?.includes(key),
      value: value[key],
      onChange(changed) {
        const { [key]: _, ...others } = value;
        onChange(changed == null || changed === "" ? others : { ...value, [key]: changed });
      },
    };
    return <Property key={key} {...context} field={field} schema={property} />;
  });
  return <>{fields}</>;
}

export const SchemaFields = (props: FieldsProps) => (
  <Properties {...props} root={props.schema} schema={resolve(props.schema, props.schema)} />
);

/** Drops the spaces around each text of one line. */
export function trimmed<T>(value: T): T {
  return JSON.parse(JSON.stringify(value), (_, each) =>
    typeof each === "string" && !each.includes("\n") ? each.trim() : each,
  );
}

type SchemaFormProps = Omit<FormProps<Values>, "also"> & Pick<FieldsProps, "schema" | "custom"> & { initial?: Values };

export function SchemaForm({ schema, custom, initial = {}, onSubmit, children, ...form }: SchemaFormProps) {
  const [value, setValue] = useState(initial);
  return (
    <Form {...form} onSubmit={() => onSubmit(trimmed(value))}>
      <SchemaFields schema={schema} custom={custom} value={value} onChange={setValue} />
      {children}
    </Form>
  );
}
