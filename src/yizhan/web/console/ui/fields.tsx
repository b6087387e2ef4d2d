// Fields. In a Form, give a `name` and perhaps an `initial` value. Anywhere, `value` and `onChange` control one.

import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { plural, t } from "#words";
import { useField } from "./form";

export interface FieldProps<T> {
  label: string;
  name?: string;
  hint?: ComponentChildren;
  /** Only screen readers are told the label, as suits a filter. */
  hideLabel?: boolean;
  required?: boolean;
  disabled?: boolean;
  initial?: T;
  value?: T;
  onChange?: (value: T) => void;
  /** A check of the page's own, which gives what is wrong. */
  validate?: (value: T) => string | undefined;
  /** An error to show now, whatever the form says. */
  error?: string;
}

interface Rules<T> {
  blank: T;
  clean?: (value: T) => T;
  check?: (value: T) => string | undefined;
}

/** What every field shares: its value, its place in the form, and the attributes that tie its label and notes to it. */
export function useControl<T>(props: FieldProps<T>, { blank, clean = (value) => value, check }: Rules<T>) {
  const id = useId();
  const [own, setOwn] = useState(props.initial ?? blank);
  const value = props.value === undefined ? own : props.value;
  // A form may be sent before the last keystroke has been drawn.
  const latest = useRef(value);
  latest.current = value;
  const field = useField(props.name, {
    read: () => clean(latest.current),
    check: () =>
      props.disabled ? undefined : (check?.(clean(latest.current)) ?? props.validate?.(clean(latest.current))),
    focus() {
      const element = document.getElementById(id);
      element?.closest("details")?.setAttribute("open", "");
      (element?.querySelector("input") ?? element)?.focus();
    },
  });
  function set(changed: T) {
    latest.current = changed;
    setOwn(changed);
    field.edited();
    props.onChange?.(changed);
  }
  const error = props.error || field.error;
  const described = [error && `${id}-error`, props.hint && `${id}-hint`].filter(Boolean).join(" ");
  const attributes = { id, name: props.name, disabled: props.disabled, "aria-describedby": described || undefined };
  const notes = (
    <>
      {error && (
        <small class="field-error" id={`${id}-error`} role="alert">
          {error}
        </small>
      )}
      {props.hint && (
        <small class="muted" id={`${id}-hint`}>
          {props.hint}
        </small>
      )}
    </>
  );
  const frame = (control: ComponentChildren, kind = "") => (
    <div class={`field ${kind}`}>
      <label for={id} class={props.hideLabel ? "unseen" : undefined}>
        {props.label}
      </label>
      {control}
      {notes}
    </div>
  );
  const input = { ...attributes, required: props.required, "aria-invalid": error ? true : undefined };
  return { id, value, set, attributes, input, notes, frame };
}

const missing = (props: { required?: boolean }, isBlank: boolean) =>
  props.required && isBlank ? t("Fill this in.") : undefined;
const inputOf = (id: string) => document.getElementById(id) as HTMLInputElement | null;

export interface TextProps extends FieldProps<string> {
  type?: "text" | "password" | "search" | "url" | "email" | "date" | "time" | "datetime-local" | "month" | "color";
  /** Makes it a box of several lines. */
  rows?: number;
  /** Shows it in a fixed-width font, unchecked for spelling. */
  code?: boolean;
  /** Spaces at either end are dropped, unless this is set or it is an account's password. */
  keepSpaces?: boolean;
  suggestions?: string[];
  placeholder?: string;
  minLength?: number;
  maxLength?: number;
  /** For dates and times. */
  min?: string;
  max?: string;
  autocomplete?: string;
  inputMode?: "numeric" | "decimal";
  autofocus?: boolean;
}

function checkText(props: TextProps, text: string, validity?: ValidityState) {
  const { minLength = 0, maxLength = Infinity, min = "", max = "" } = props;
  const { length } = [...text];
  if (validity?.badInput) return t("This is not complete.");
  if (!text) return missing(props, true);
  if (length < minLength)
    return plural("Use at least {count} character.", "Use at least {count} characters.", { count: minLength });
  if (length > maxLength)
    return plural("Use at most {count} character.", "Use at most {count} characters.", { count: maxLength });
  if (props.type === "url" && !/^[a-z][\w+.-]*:\/\/\S+$/i.test(text))
    return t("Give a whole address, such as https://example.com.");
  if (validity?.typeMismatch && props.type === "email") return t("Give an email address, such as name@example.com.");
  if (validity?.rangeUnderflow) return t("Choose {min} or later.", { min: min.replace("T", " ") });
  if (validity?.rangeOverflow) return t("Choose {max} or earlier.", { max: max.replace("T", " ") });
}

export function TextField(props: TextProps) {
  const { type = "text", rows, code, suggestions, placeholder, min, max, autocomplete, inputMode, autofocus } = props;
  const exact = props.keepSpaces ?? autocomplete?.endsWith("-password");
  const { id, value, set, input, frame } = useControl(props, {
    blank: "",
    clean: (text) => (exact ? text : text.trim()),
    check: (text): string | undefined => checkText(props, text, inputOf(id)?.validity),
  });
  // The attribute alone works only for the first such field after the page has loaded.
  useLayoutEffect(() => void (autofocus && inputOf(id)?.focus()), [autofocus, id]);
  const shared = {
    ...input,
    ...((code || autocomplete === "username") && { spellcheck: false, autocapitalize: "none" as const }),
    class: code ? "code" : undefined,
    value,
    placeholder,
    onInput: (event: Event) => set((event.target as HTMLInputElement).value),
  };
  if (rows) return frame(<textarea rows={rows} {...shared} />);
  // Without this, a browser would fill an API key with the account's own password.
  const filling = autocomplete ?? (type === "password" ? "new-password" : undefined);
  const more = { type: type as "text", min, max, inputMode, autocomplete: filling, list: suggestions && `${id}-list` };
  return frame(
    <>
      <input {...shared} {...(more as object)} />
      {suggestions && (
        <datalist id={`${id}-list`}>
          {suggestions.map((each) => (
            <option key={each} value={each} />
          ))}
        </datalist>
      )}
    </>,
  );
}

interface NumberProps extends FieldProps<number | null> {
  min?: number;
  max?: number;
  whole?: boolean;
  placeholder?: string;
}

/** Its value is null while it is empty. */
export function NumberField(props: NumberProps) {
  const { min, max, whole, placeholder } = props;
  const [typed, setTyped] = useState("");
  const { id, value, set, input, frame } = useControl<number | null>(props, {
    blank: null,
    check(number): string | undefined {
      if (inputOf(id)?.validity.badInput) return t("Give a number.");
      if (number === null) return missing(props, true);
      if (whole && !Number.isInteger(number)) return t("Give a whole number.");
      if (min !== undefined && number < min) return t("Give {min} or more.", { min });
      if (max !== undefined && number > max) return t("Give {max} or less.", { max });
    },
  });
  function onInput({ target }: Event) {
    const text = (target as HTMLInputElement).value;
    setTyped(text);
    set(text === "" ? null : Number(text));
  }
  // "1.0" must stay as it was typed, on the way to "1.05".
  const shown = value === null ? "" : typed !== "" && Number(typed) === value ? typed : String(value);
  return frame(
    <input type="number" step={whole ? 1 : "any"} {...{ ...input, min, max, placeholder, onInput }} value={shown} />,
  );
}

/** From each value to its label. Give pairs where values are numbers and their order matters. */
export type Options = Record<string, string> | [value: string, label: string][];

const pairsOf = (options: Options) => (Array.isArray(options) ? options : Object.entries(options));

export function SelectField<T extends string = string>(props: FieldProps<T> & { options: Options }) {
  const pairs = pairsOf(props.options);
  const { value, set, input, frame } = useControl<T>(props, {
    blank: (pairs[0]?.[0] ?? "") as T,
    check: (chosen) => (props.required && !chosen ? t("Choose one.") : undefined),
  });
  return frame(
    <select {...input} value={value} onInput={({ currentTarget }) => set(currentTarget.value as T)}>
      {!pairs.some(([key]) => key === value) && <option value={value}>{value}</option>}
      {pairs.map(([key, label]) => (
        <option key={key} value={key}>
          {label}
        </option>
      ))}
    </select>,
  );
}

export function CheckField(props: FieldProps<boolean>) {
  const { value, set, input, frame } = useControl(props, { blank: false });
  return frame(<input type="checkbox" {...input} checked={value} onInput={() => set(!value)} />, "check");
}

interface CheckListProps extends FieldProps<string[]> {
  options: Options;
  /** A choice that cannot be ticked together with any other. */
  alone?: string;
}

export function CheckList(props: CheckListProps) {
  const { value, set, attributes, notes } = useControl<string[]>(props, {
    blank: [],
    check: (ticked) => (props.required && !ticked.length ? t("Tick at least one.") : undefined),
  });
  function toggle(key: string) {
    if (value.includes(key)) set(value.filter((each) => each !== key));
    else set(key === props.alone ? [key] : [...value.filter((each) => each !== props.alone), key]);
  }
  return (
    <fieldset class="field choices" {...attributes}>
      <legend class={props.hideLabel ? "unseen" : undefined}>{props.label}</legend>
      <div class="row">
        {pairsOf(props.options).map(([key, label]) => (
          <label key={key}>
            <input type="checkbox" checked={value.includes(key)} onInput={() => toggle(key)} />
            {label}
          </label>
        ))}
      </div>
      {notes}
    </fieldset>
  );
}

export function FileField(props: FieldProps<File[]> & { accept?: string; multiple?: boolean; folder?: boolean }) {
  const { set, input, frame } = useControl<File[]>(props, {
    blank: [],
    check: (files) => (props.required && !files.length ? t("Choose a file.") : undefined),
  });
  const onInput = ({ target }: Event) => set([...((target as HTMLInputElement).files ?? [])]);
  const kinds = { accept: props.accept, multiple: props.multiple, webkitdirectory: props.folder };
  return frame(<input type="file" {...input} {...kinds} onInput={onInput} />);
}

interface ParsedProps<T> extends FieldProps<T>, Pick<TextProps, "rows" | "code" | "placeholder"> {
  blank: T;
  write: (value: T) => string;
  /** Throws an Error whose message says what is wrong. */
  parse: (text: string) => T;
}

/** A value that is typed as text. Text that cannot be read stays in the box, and leaves the value as it was. */
export function ParsedField<T>(props: ParsedProps<T>) {
  const [draft, setDraft] = useState<{ text: string; stands: string; error?: string; left?: boolean }>();
  const { value, set, input, frame } = useControl<T>(
    { ...props, error: props.error ?? (draft?.left ? draft.error : undefined) },
    { blank: props.blank, check: (parsed) => draft?.error ?? missing(props, !props.write(parsed)) },
  );
  const written = props.write(value);
  if (draft && draft.stands !== written) setDraft(undefined);
  function onInput({ target }: Event) {
    const text = (target as HTMLInputElement).value;
    try {
      const parsed = props.parse(text);
      setDraft({ text, stands: props.write(parsed) });
      set(parsed);
    } catch (error) {
      setDraft({ text, stands: written, error: (error as Error).message });
    }
  }
  const onBlur = () => setDraft(draft && { ...draft, left: true });
  const shared = { ...input, onInput, onBlur, value: draft?.text ?? written, placeholder: props.placeholder };
  return frame(
    <textarea {...shared} rows={props.rows ?? 3} class={props.code ? "code" : undefined} spellcheck={false} />,
  );
}

/** A list of texts, one on each line. With `commas`, a comma separates them too. */
export function ListField({
  commas,
  ...props
}: FieldProps<string[]> & Pick<TextProps, "rows" | "placeholder"> & { commas?: boolean }) {
  const parse = (text: string) =>
    text
      .split(commas ? /[\n,，]/ : "\n")
      .map((each) => each.trim())
      .filter(Boolean);
  return <ParsedField {...props} blank={[]} write={(list) => list.join("\n")} parse={parse} />;
}
