// The models and the channels.

import type { ComponentChildren, ComponentType } from "preact";
import { useState } from "preact/hooks";
import {
  api,
  ask,
  Badge,
  Button,
  Card,
  type Column,
  Dialog,
  Empty,
  formatNumber,
  Loaded,
  Table,
  toast,
  useResource,
} from "#console";
import { t } from "#words";
import { AllowField, ChannelForm, idsIn, PLATFORMS } from "../setup/channel-form";
import { ModelForm, PriceFields, priceOf, type TypedPrice } from "../setup/model-form";
import type { AddProps, Configured, SetupState } from "../setup/state";

interface ListProps {
  list: "models" | "channels";
  title: string;
  about: string;
  add: string;
  empty: ComponentChildren;
  columns: Column<Configured>[];
  actions?: (row: Configured, reload: () => unknown) => ComponentChildren;
  AddForm: ComponentType<AddProps>;
}

const pathOf = (list: string, { name }: Configured) => `/api/setup/${list}/${encodeURIComponent(name)}`;

function List({ list, title, about, add, empty, columns, actions, AddForm }: ListProps) {
  const setup = useResource<SetupState>("/api/setup");
  const [adding, setAdding] = useState(false);
  const close = () => setAdding(false);
  const remove = (row: Configured) =>
    ask({
      title: t("Remove {name}?", { name: row.name }),
      about: t("Its keys are taken out of config.yaml. Chats are kept."),
      submit: t("Remove"),
      danger: true,
      onSubmit: () => api.delete(pathOf(list, row)).then(setup.reload),
    });
  const all: Column<Configured>[] = [
    { label: t("Name"), kind: "main", cell: ({ name }) => <strong>{name}</strong> },
    ...columns,
    {
      kind: "actions",
      cell: (row) => (
        <>
          {actions?.(row, setup.reload)}
          <Button small label={t("Remove")} onClick={() => remove(row)} />
        </>
      ),
    },
  ];
  return (
    <Card
      title={title}
      about={about}
      actions={<Button kind="primary" icon="add" label={add} onClick={() => setAdding(true)} />}
    >
      <Loaded resource={setup}>
        {(state) => (state[list].length ? <Table columns={all} rows={state[list]} /> : empty)}
      </Loaded>
      {adding && setup.data && (
        <Dialog title={add} onClose={close}>
          <AddForm state={setup.data} onSaved={() => setup.reload().then(close)} />
        </Dialog>
      )}
    </Card>
  );
}

const editPrices = (model: Configured, reload: () => unknown) =>
  ask<{ price: TypedPrice }>({
    title: t("The prices of {name}", { name: model.name }),
    fields: <PriceFields price={model.price} />,
    submit: t("Save"),
    async onSubmit({ price }) {
      await api.patch(pathOf("models", model), { price: priceOf(price) });
      await reload();
      toast(t("Saved"));
    },
  });

const amount = (value: number) => formatNumber(value, { maximumFractionDigits: 6 });

export const Models = () => (
  <List
    list="models"
    title={t("Models")}
    about={t("Tried in this order when one fails.")}
    add={t("Add a model")}
    empty={<Empty title={t("No model")} about={t("Answers are quoted from your documents.")} />}
    columns={[
      { label: t("Model"), cell: ({ kind }) => kind },
      {
        label: t("Input / output price"),
        cell: ({ price }) =>
          price ? `${amount(price.input)} / ${amount(price.output)}` : <Badge tone="warn">{t("Not set")}</Badge>,
      },
    ]}
    actions={(model, reload) => <Button small label={t("Prices")} onClick={() => editPrices(model, reload)} />}
    AddForm={ModelForm}
  />
);

const editAllowList = (channel: Configured, reload: () => unknown) =>
  ask<{ allow: string }>({
    title: channel.name,
    fields: <AllowField allow={channel.allow} />,
    submit: t("Save"),
    async onSubmit({ allow }) {
      await api.patch(pathOf("channels", channel), { allow: idsIn(allow), seen: channel.allow });
      await reload();
      toast(t("Saved"));
    },
  });

function admitted({ allow }: Configured) {
  if (allow.includes("*")) return t("Anyone");
  return allow.length ? allow.join(", ") : <Badge tone="warn">{t("Nobody listed")}</Badge>;
}

export const Channels = () => (
  <List
    list="channels"
    title={t("Channels")}
    about={t("The overview shows whether each is connected.")}
    add={t("Add a channel")}
    empty={<Empty title={t("Only web chat so far")} about={t("Connect the chat app that your people already use.")} />}
    columns={[
      { label: t("Type"), cell: ({ kind }) => PLATFORMS[kind] ?? kind },
      { label: t("Who may talk to it"), cell: admitted },
    ]}
    actions={(channel, reload) => (
      <Button small label={t("Let people in")} onClick={() => editAllowList(channel, reload)} />
    )}
    AddForm={ChannelForm}
  />
);
