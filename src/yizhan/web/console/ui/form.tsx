// A form gathers the values of the fields inside it, and shows each error by its field.

import { type ComponentChildren, createContext } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "#words";
import { Refused } from "../lib/api";
import { Button, useBusy } from "./button";

type Errors = Record<string, string>;

export interface Control {
  read(): unknown;
  /** What is wrong with its value, in plain words. */
  check?(): string | undefined;
  focus(): void;
}

interface FormState {
  controls: Map<string, { current: Control }>;
  errors: Errors;
  forget(name: string): void;
}

const FormContext = createContext<FormState>({ controls: new Map(), errors: {}, forget() {} });

/** Joins a control to the form around it. Call `edited` when its value changes, which clears its error. */
export function useField(name: string | undefined, control: Control) {
  const { controls, errors, forget } = useContext(FormContext);
  const latest = useRef(control);
  latest.current = control;
  useLayoutEffect(() => {
    if (name === undefined) return;
    controls.set(name, latest);
    return () => void (controls.get(name) === latest && controls.delete(name));
  }, [name, controls]);
  return { error: name === undefined ? undefined : errors[name], edited: () => name !== undefined && forget(name) };
}

/** Shows errors by fields that are in no `Form`, as in an editor that checks while you type. */
export function FieldErrors({ errors, children }: { errors: Errors; children: ComponentChildren }) {
  const [controls] = useState(() => new Map());
  return <FormContext.Provider value={{ controls, errors, forget() {} }}>{children}</FormContext.Provider>;
}

/** A name such as `price.input` makes a nested object. */
function gather(controls: FormState["controls"]) {
  const values: Record<string, unknown> = Object.create(null);
  for (const [name, control] of controls) {
    const parts = name.split(".");
    const last = parts.pop() ?? name;
    let holder = values;
    for (const part of parts) {
      holder[part] ??= Object.create(null);
      holder = holder[part] as typeof values;
    }
    holder[last] = control.current.read();
  }
  return values;
}

/** The server may name a field within a wrapper (`entry.url` for `url`), or a part of one (`keys.0` for `keys`). */
function placeErrors({ fields, message }: Refused, names: string[]) {
  const errors: Errors = {};
  let allPlaced = Object.keys(fields).length > 0;
  for (const [path, problem] of Object.entries(fields)) {
    const fitting = names.filter((each) => `.${path}.`.includes(`.${each}.`));
    const name = fitting.sort((a, b) => b.length - a.length)[0];
    if (name === undefined) allPlaced = false;
    else errors[name] ??= problem;
  }
  return { errors, problem: allPlaced ? "" : message };
}

/** A ref for what a button has caused to appear, which a tall dialog may have out of sight. */
export function reveal(element: HTMLElement | null) {
  element?.scrollIntoView({ block: "nearest" });
}

export interface FormProps<Values> {
  /** The label of the main button. */
  submit: string;
  /** Is given the fields' values by name. If it throws Refused, that shows in the form. */
  onSubmit: (values: Values) => unknown;
  /** Further buttons that take the values too, such as Test. */
  also?: { label: string; onSubmit: (values: Values) => unknown }[];
  onCancel?: () => void;
  onInput?: () => void;
  danger?: boolean;
  children?: ComponentChildren;
}

export function Form<Values>({ submit, onSubmit, also = [], onCancel, onInput, danger, children }: FormProps<Values>) {
  const [controls] = useState<FormState["controls"]>(() => new Map());
  const [{ errors, problem }, setFaults] = useState({ errors: {} as Errors, problem: "" });
  const [busy, run] = useBusy();

  function show(faults: { errors: Errors; problem: string }) {
    setFaults(faults);
    const first = [...controls].find(([name]) => faults.errors[name]);
    first?.[1].current.focus();
    return first !== undefined;
  }

  async function attempt(send: (values: Values) => unknown) {
    const checked = [...controls].map(([name, control]) => [name, control.current.check?.()]);
    if (show({ errors: Object.fromEntries(checked.filter(([, error]) => error)), problem: "" })) return;
    try {
      await send(gather(controls) as Values);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      show(placeErrors(error, [...controls.keys()]));
    }
  }

  function forget(name: string) {
    if (errors[name]) setFaults((before) => ({ ...before, errors: { ...before.errors, [name]: "" } }));
  }

  function submitted(event: Event) {
    event.preventDefault();
    event.stopPropagation();
    run(() => attempt(onSubmit));
  }

  return (
    <form class="form" noValidate aria-busy={busy || undefined} onSubmit={submitted} onInput={onInput}>
      <FormContext.Provider value={{ controls, errors, forget }}>{children}</FormContext.Provider>
      {problem && (
        <p class="problem" role="alert" ref={reveal}>
          {problem}
        </p>
      )}
      <div class="row">
        {onCancel && <Button label={t("Cancel")} onClick={onCancel} />}
        <button type="submit" class={`button ${danger ? "danger" : "primary"}`}>
          {submit}
        </button>
        {also.map((each) => (
          <Button key={each.label} label={each.label} onClick={() => run(() => attempt(each.onSubmit))} />
        ))}
      </div>
    </form>
  );
}
