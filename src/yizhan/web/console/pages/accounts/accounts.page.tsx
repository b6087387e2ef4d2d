import {
  api,
  ask,
  Badge,
  Button,
  Card,
  type Column,
  Copyable,
  Empty,
  Heading,
  href,
  PagedTable,
  type PageProps,
  ROLES,
  type Role,
  SelectField,
  session,
  showDialog,
  Tabs,
  TextField,
  Time,
  toast,
  usePaged,
} from "#console";
import { t } from "#words";

interface Account {
  name: string;
  role: Role;
  has_password: boolean;
  created: number;
}

interface Token {
  id: number;
  label: string;
  account: string;
  created: number;
}

interface AuditLine {
  id: number;
  at: number;
  actor: string;
  action: string;
  title: string;
  detail: string;
  target: string;
  space: string | null;
}

const RoleField = ({ initial }: { initial?: Role }) => (
  <SelectField
    name="role"
    label={t("Role")}
    options={ROLES}
    initial={initial}
    hint={t("Members chat. Staff also answer what is handed to them. Owners can change everything.")}
  />
);

function showLink(name: string, { url }: { url: string }) {
  showDialog({
    title: t("Sign-in link"),
    about: t("Send this to {name}. It works once, within a day.", { name }),
    children: <Copyable text={url} />,
  });
}

const add = () =>
  ask<Pick<Account, "name" | "role">>({
    title: t("Add an account"),
    fields: (
      <>
        <TextField name="name" label={t("Name")} required code hint={t("Lower-case letters and digits.")} />
        <RoleField />
      </>
    ),
    submit: t("Add"),
    onSubmit: async (account) => showLink(account.name, await api.post("/api/accounts", account)),
  });

const changeRole = ({ name, role }: Account) =>
  ask({
    title: t("The role of {name}", { name }),
    fields: <RoleField initial={role} />,
    submit: t("Save"),
    onSubmit: (change) => api.patch(`/api/accounts/${name}`, change).then(() => toast(t("Saved"))),
  });

const remove = ({ name }: Account) =>
  ask({
    title: t("Remove {name}?", { name }),
    about: t("Their sessions and tokens end at once. Their chats are kept."),
    submit: t("Remove"),
    danger: true,
    onSubmit: () => api.delete(`/api/accounts/${name}`),
  });

const revoke = ({ id, label }: Token) =>
  ask({
    title: t("Revoke “{label}”?", { label }),
    submit: t("Revoke"),
    danger: true,
    onSubmit: () => api.delete(`/api/tokens/${id}`),
  });

function Actions({ account }: { account: Account }) {
  const makeLink = async () => showLink(account.name, await api.post(`/api/accounts/${account.name}/link`));
  return (
    <>
      <Button small label={t("Sign-in link")} onClick={makeLink} />
      <Button kind="quiet" icon="edit" iconOnly label={t("Change role")} onClick={() => changeRole(account)} />
      <Button kind="quiet" icon="remove" iconOnly label={t("Remove")} onClick={() => remove(account)} />
    </>
  );
}

function AccountList() {
  const columns: Column<Account>[] = [
    {
      label: t("Name"),
      kind: "main",
      cell: ({ name }) => (
        <span>
          <strong>{name}</strong> {name === session().name && <span class="muted">{t("(you)")}</span>}
        </span>
      ),
    },
    {
      label: t("Role"),
      cell: ({ role }) => <Badge tone={role === "owner" ? "accent" : undefined}>{ROLES[role]}</Badge>,
    },
    {
      label: t("Password"),
      cell: (row) =>
        row.has_password ? <Badge tone="good">{t("Set")}</Badge> : <Badge tone="warn">{t("Not set")}</Badge>,
    },
    { label: t("Added"), cell: ({ created }) => <Time at={created} /> },
    { kind: "actions", cell: (account) => <Actions account={account} /> },
  ];
  return <PagedTable list={usePaged<Account>("/api/accounts", { topics: "accounts" })} columns={columns} />;
}

function TokenList() {
  const columns: Column<Token>[] = [
    { label: t("Token"), kind: "main", cell: ({ label }) => <strong>{label}</strong> },
    { label: t("Account"), cell: ({ account }) => account },
    { label: t("Made"), cell: ({ created }) => <Time at={created} /> },
    { kind: "actions", cell: (token) => <Button small label={t("Revoke")} onClick={() => revoke(token)} /> },
  ];
  const empty = <Empty title={t("No tokens yet")} about={t("Everyone makes their own, under My account.")} />;
  return <PagedTable list={usePaged<Token>("/api/tokens", { topics: "accounts" })} columns={columns} empty={empty} />;
}

/** The request's path is often all that names what was changed. */
const Details = ({ detail, target, space }: AuditLine) => (
  <span class="verbatim">
    {detail} <small class="muted">{target.match(/^\/\S+/)?.[0]}</small> {space && <Badge>{space}</Badge>}
  </span>
);

function AuditLog() {
  const columns: Column<AuditLine>[] = [
    { label: t("When"), cell: ({ at }) => <Time at={at} /> },
    { label: t("Who"), cell: ({ actor }) => actor },
    {
      label: t("Action"),
      cell: ({ action, title }) => <Badge tone={action.startsWith("wrong_") ? "bad" : undefined}>{title}</Badge>,
    },
    { label: t("Details"), cell: (line) => <Details {...line} /> },
  ];
  const empty = <Empty title={t("Nothing has been changed yet")} />;
  return <PagedTable list={usePaged<AuditLine>("/api/audit", { topics: "audit" })} columns={columns} empty={empty} />;
}

export default function Accounts({ path: [part] }: PageProps) {
  const links = [
    { href: href("accounts"), label: t("Accounts") },
    { href: href("accounts", "tokens"), label: t("API tokens") },
    { href: href("accounts", "audit"), label: t("Audit log") },
  ];
  return (
    <>
      <Heading title={t("Accounts")} about={t("Who may sign in, and what they have changed.")}>
        <Button kind="primary" icon="add" label={t("Add account")} onClick={add} />
      </Heading>
      <Tabs label={t("Accounts")} links={links} />
      <Card>{part === "tokens" ? <TokenList /> : part === "audit" ? <AuditLog /> : <AccountList />}</Card>
    </>
  );
}
