// Modal dialogs. The browser keeps the focus inside one, and gives it back when it closes.

import { signal } from "@preact/signals";
import { type ComponentChildren, Fragment } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { t } from "#words";
import { Button } from "./button";
import { Form, type FormProps } from "./form";

interface DialogProps {
  title: string;
  about?: ComponentChildren;
  wide?: boolean;
  children?: ComponentChildren;
}

/** Open for as long as it is rendered. */
export function Dialog({ title, about, wide, onClose, children }: DialogProps & { onClose: () => void }) {
  const id = useId();
  const box = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = box.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("input:not([readonly]), select, textarea")?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={box} class={wide ? "wide" : undefined} aria-labelledby={id} onClose={onClose}>
      <header>
        <h2 id={id}>{title}</h2>
        <Button kind="quiet" icon="close" iconOnly label={t("Close")} onClick={onClose} />
      </header>
      {about && <p class="muted">{about}</p>}
      {children}
    </dialog>
  );
}

const opened = signal<{ id: number; content: ComponentChildren; close: () => void }[]>([]);
let made = 0;

/** Opens a dialog from an event handler, and resolves when it has closed. Leaving the page closes it too. */
export function showDialog(props: DialogProps | ((close: () => void) => DialogProps)) {
  return new Promise<void>((resolve) => {
    const id = ++made;
    function close() {
      opened.value = opened.peek().filter((each) => each.id !== id);
      resolve();
    }
    const content = <Dialog {...(typeof props === "function" ? props(close) : props)} onClose={close} />;
    opened.value = [...opened.peek(), { id, content, close }];
  });
}

type Question<Values> = Omit<DialogProps, "children"> &
  Omit<FormProps<Values>, "children" | "onCancel"> & { fields?: ComponentChildren };

/** A form in a dialog, which closes once `onSubmit` has worked. With no fields, it asks for confirmation. */
export function ask<Values>({ title, about, wide, fields, onSubmit, ...form }: Question<Values>) {
  showDialog((close) => {
    async function submitAndClose(values: Values) {
      await onSubmit(values);
      close();
    }
    return {
      title,
      about,
      wide,
      children: (
        <Form {...form} onSubmit={submitAndClose} onCancel={close}>
          {fields}
        </Form>
      ),
    };
  });
}

/** Resolves to whether the user agreed. */
export async function confirm({
  title,
  about,
  ...form
}: Pick<Question<unknown>, "title" | "about" | "submit" | "danger">) {
  let agreed = false;
  await showDialog((close) => {
    function agree() {
      agreed = true;
      close();
    }
    return { title, about, children: <Form {...form} onSubmit={agree} onCancel={close} /> };
  });
  return agreed;
}

export function closeDialogs() {
  for (const { close } of opened.peek()) close();
}

export const Dialogs = () => (
  <>
    {opened.value.map(({ id, content }) => (
      <Fragment key={id}>{content}</Fragment>
    ))}
  </>
);
