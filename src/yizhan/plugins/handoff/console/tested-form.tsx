import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Callout, Form, showDialog } from "#console";
import { t } from "#words";

interface Props<Values> {
  fields: ComponentChildren;
  /** Says what it found. */
  test: (values: Values) => Promise<string>;
  save: (values: Values) => Promise<unknown>;
}

function TestedForm<Values>({ fields, test, save, close }: Props<Values> & { close: () => void }) {
  const [found, setFound] = useState("");
  async function tryOut(values: Values) {
    setFound("");
    setFound(await test(values));
  }
  return (
    <Form<Values>
      submit={t("Save")}
      onSubmit={(values) => save(values).then(close)}
      also={[{ label: t("Test"), onSubmit: tryOut }]}
      onCancel={close}
      onInput={() => setFound("")}
    >
      {fields}
      {found && <Callout tone="good">{found}</Callout>}
    </Form>
  );
}

/** A form in a dialog, whose values can be tried before they are saved. */
export function askTested<Values>(title: string, props: Props<Values>) {
  showDialog((close) => ({ title, children: <TestedForm {...props} close={close} /> }));
}
