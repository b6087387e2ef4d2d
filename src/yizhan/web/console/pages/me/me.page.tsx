import {
  api,
  ask,
  Button,
  Card,
  type Column,
  Copyable,
  Empty,
  Facts,
  Form,
  formatDate,
  Heading,
  Loaded,
  loadSession,
  PagedTable,
  ROLES,
  session,
  showDialog,
  TextField,
  Time,
  toast,
  usePaged,
  useResource,
} from "#console";
import { ZoneField, zoneNamed } from "#console/ui/zone-field";
import { t } from "#words";
import { Password, SecondStep, SignOn } from "./signing-in";

interface Token {
  id: number;
  label: string;
  created: number;
}

function Details() {
  const { name, role } = session();
  return (
    <Card title={t("Details")}>
      <Facts
        pairs={[
          [t("Name"), name],
          [t("Role"), ROLES[role]],
          [t("Identity"), <code key="identity">web:{name}</code>],
          [t("OpenAI base URL"), <code key="url">{location.origin}/v1</code>],
          [
            "API",
            <a key="api" href="/api/docs" target="_blank" rel="noopener">
              {t("Reference")}
            </a>,
          ],
        ]}
      />
    </Card>
  );
}

function Zone() {
  const chosen = useResource<{ zone: string | null }>("/api/me/timezone", { topics: "session" });
  async function save({ zone }: { zone: string }) {
    await api.put("/api/me/timezone", { zone: zone ? zoneNamed(zone) : null });
    await Promise.all([loadSession(), chosen.reload()]);
    toast(t("Saved"));
  }
  const now = { time: formatDate(Date.now() / 1000), zone: session().zone };
  return (
    <Card title={t("Your time")} about={t("It is {time} in {zone}.", now)}>
      <Loaded resource={chosen}>
        {({ zone }) => (
          <Form key={zone} submit={t("Save time zone")} onSubmit={save}>
            <ZoneField
              name="zone"
              initial={zone ?? ""}
              placeholder={t("Follow my browser")}
              hint={t("For your reminders, and for dates here. Left empty, it follows your browser.")}
            />
          </Form>
        )}
      </Loaded>
    </Card>
  );
}

const makeToken = () =>
  ask({
    title: t("New token"),
    fields: <TextField name="label" label={t("What is it for?")} required maxLength={80} />,
    submit: t("Make token"),
    async onSubmit(values) {
      const { token } = await api.post<{ token: string }>("/api/me/tokens", values);
      showDialog({
        title: t("Your token"),
        about: t("Copy it now. It is not shown again."),
        children: <Copyable text={token} />,
      });
    },
  });

const revoke = ({ id, label }: Token) =>
  ask({
    title: t("Revoke “{label}”?", { label }),
    submit: t("Revoke"),
    danger: true,
    onSubmit: () => api.delete(`/api/me/tokens/${id}`),
  });

const TOKEN_COLUMNS: Column<Token>[] = [
  { label: t("Token"), kind: "main", cell: ({ label }) => <strong>{label}</strong> },
  { label: t("Made"), cell: ({ created }) => <Time at={created} /> },
  { kind: "actions", cell: (token) => <Button small label={t("Revoke")} onClick={() => revoke(token)} /> },
];

export default function MyAccount() {
  const tokens = usePaged<Token>("/api/me/tokens", { topics: "accounts" });
  return (
    <>
      <Heading title={t("My account")} about={t("Your time zone, your password, and access for your own programs.")} />
      <div class="columns">
        <Details />
        <Zone />
      </div>
      <div class="columns">
        <Password />
        <SecondStep />
      </div>
      <SignOn />
      <Card title={t("API tokens")} actions={<Button icon="add" label={t("New token")} onClick={makeToken} />}>
        <PagedTable
          list={tokens}
          columns={TOKEN_COLUMNS}
          empty={<Empty title={t("No tokens yet")} about={t("A token lets a script or a chat client act as you.")} />}
        />
      </Card>
    </>
  );
}
