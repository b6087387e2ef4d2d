import "./widget.css";
import {
  api,
  ask,
  Badge,
  Button,
  Callout,
  Card,
  CheckField,
  Copyable,
  Empty,
  Facts,
  formatNumber,
  Heading,
  ListField,
  Loaded,
  NumberField,
  showDialog,
  TextField,
  toast,
  useResource,
} from "#console";
import { t } from "#words";

interface WidgetForm {
  origins: string[];
  title: string;
  greeting: string;
  color: string;
  anonymous: boolean;
  tools: string[];
  per_minute: number;
  daily_tokens: number;
  enabled: boolean;
}

interface Widget {
  name: string;
  form: WidgetForm;
  signed: boolean;
  link: string;
  warnings: string[];
}

interface Widgets {
  widgets: Widget[];
  defaults: WidgetForm;
  documents: number;
  some_documents: string[];
}

/** A new widget has no name yet. */
type Edited = Partial<Widget> & { form: WidgetForm };

function Fields({ name, form, signed }: Edited) {
  const secretHint = signed
    ? t("At least 32 characters. Left empty, it stays as it is.")
    : t("At least 32 characters. Leave it empty if visitors need not be identified.");
  return (
    <>
      {!name && (
        <TextField
          name="id"
          label={t("A name for it")}
          required
          initial="site"
          hint={t("It is part of the link.")}
          validate={(id) => (/^[\w-]+$/.test(id) ? undefined : t("Use only letters, digits, hyphens and underscores."))}
        />
      )}
      <ListField
        name="origins"
        label={t("Sites that may show it")}
        commas
        rows={2}
        initial={form.origins}
        placeholder="https://www.example.com"
        hint={t("One a line. The link works without any.")}
      />
      <div class="field-row">
        <TextField name="title" label={t("Title")} maxLength={60} initial={form.title} />
        <TextField name="color" label={t("Colour")} type="color" initial={form.color} />
      </div>
      <TextField name="greeting" label={t("Greeting")} rows={2} maxLength={1000} initial={form.greeting} />
      <NumberField
        name="per_minute"
        label={t("Messages a minute, for each visitor")}
        required
        whole
        min={1}
        initial={form.per_minute}
      />
      <NumberField
        name="daily_tokens"
        label={t("Model tokens a day, for all visitors")}
        required
        whole
        min={0}
        initial={form.daily_tokens}
      />
      <ListField
        name="tools"
        label={t("Tools that visitors may use")}
        commas
        rows={2}
        initial={form.tools}
        hint={t("Their names, one a line.")}
      />
      <TextField
        name="secret"
        label={t("The secret that your site signs tokens with")}
        type="password"
        hint={secretHint}
      />
      <CheckField name="anonymous" label={t("Let anonymous visitors in")} initial={form.anonymous} />
      {name && <CheckField name="enabled" label={t("On")} initial={form.enabled} />}
    </>
  );
}

const edit = (widget: Edited, reload: () => unknown) =>
  ask<WidgetForm & { id: string }>({
    title: widget.name ?? t("Add a widget"),
    fields: <Fields {...widget} />,
    submit: t("Save"),
    async onSubmit({ id, ...values }) {
      await api.put(`/api/widgets/${encodeURIComponent(widget.name ?? id)}`, {
        ...values,
        seen: widget.name && widget.form,
      });
      toast(t("Saved"));
      await reload();
    },
  });

function WidgetCard({ widget, reload }: { widget: Widget; reload: () => unknown }) {
  const { name, form, link, warnings } = widget;
  const remove = () =>
    ask({
      title: t("Remove the widget {name}?", { name }),
      about: t("Its chats are kept."),
      submit: t("Remove"),
      danger: true,
      onSubmit: () => api.delete(`/api/setup/channels/${name}`).then(reload),
    });
  function tryIt() {
    showDialog({
      title: t("As a visitor"),
      children: <iframe class="widget-trial" src={`/widget/${name}`} title={name} />,
    });
  }
  const actions = (
    <>
      {!form.enabled && <Badge tone="warn">{t("Off")}</Badge>}
      {form.enabled && form.anonymous && <Button label={t("Try it")} onClick={tryIt} />}
      <Button label={t("Edit")} onClick={() => edit(widget, reload)} />
      <Button kind="quiet" icon="remove" iconOnly label={t("Remove")} onClick={remove} />
    </>
  );
  return (
    <Card title={name} actions={actions}>
      {warnings.map((warning) => (
        <Callout key={warning} tone="warn">
          {warning.replaceAll("`", "")}
        </Callout>
      ))}
      <Facts pairs={[[t("Shown on"), form.origins.join(", ") || t("No site yet")]]} />
      <p>{t("Put this in your site's pages:")}</p>
      <Copyable text={`<script src="${link}/embed.js" async></script>`} />
      {form.anonymous && (
        <>
          <p>{t("Or give guests this link:")}</p>
          <Copyable text={link} />
        </>
      )}
    </Card>
  );
}

const Documents = ({ documents, some_documents: some }: Widgets) => (
  <Card
    title={t("Documents that visitors can read: {count}", { count: formatNumber(documents) })}
    about={t(
      "Anyone who finds a widget can ask about every document that is for everyone. Restrict the internal ones first, under Knowledge.",
    )}
  >
    {documents > 0 && <p class="verbatim">{some.join(", ") + (documents > some.length ? " …" : "")}</p>}
  </Card>
);

export default function Website() {
  const found = useResource<Widgets>("/api/widgets");
  const { data, reload } = found;
  return (
    <>
      <Heading title={t("Website")} about={t("A chat for your site's visitors.")}>
        {data && (
          <Button
            kind="primary"
            icon="add"
            label={t("Add a widget")}
            onClick={() => edit({ form: data.defaults }, reload)}
          />
        )}
      </Heading>
      <Loaded resource={found}>
        {(state) => (
          <>
            <Documents {...state} />
            {state.widgets.map((widget) => (
              <WidgetCard key={widget.name} widget={widget} reload={reload} />
            ))}
            {!state.widgets.length && (
              <Card>
                <Empty title={t("No widget yet")} about={t("Add one to get a script tag and a link.")} />
              </Card>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
