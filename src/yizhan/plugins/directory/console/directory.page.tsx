import {
  api,
  ask,
  Badge,
  Button,
  Callout,
  Card,
  type Column,
  Described,
  formatNumber,
  Heading,
  href,
  ListField,
  Loaded,
  type PagedList,
  PagedTable,
  SelectField,
  showDialog,
  TextField,
  Time,
  usePaged,
  useResource,
} from "#console";
import { type GroupMap, GroupsField, TestedForm } from "#console/ui/tested-form";
import { rich, t } from "#words";

const TITLES = {
  ldap: t("LDAP or Active Directory"),
  feishu: t("Feishu"),
  dingtalk: t("DingTalk"),
  wecom: t("WeCom"),
  slack: "Slack",
};

interface Keys {
  groups: GroupMap;
  channel?: string;
  url?: string;
  bind_dn?: string;
  base_dn?: string;
  identities?: string[];
}

interface Directory {
  kind: keyof typeof TITLES;
  keys: Keys | null;
  channels: string[];
  state: { synced_at: number | null; people: number; problem: string; needs_confirming: boolean };
}

interface Leaver {
  identity: string;
  name: string;
}

type Reload = () => Promise<unknown>;

function Fields({ kind, keys, channels }: Directory) {
  const groups = (
    <GroupsField
      initial={keys?.groups}
      placeholder={t("hr: Human Resources")}
      hint={t("One a line: our group, a colon, and the name or id of theirs. Those inside it count too.")}
    />
  );
  if (kind !== "ldap") {
    return (
      <>
        <SelectField
          name="channel"
          label={t("Channel")}
          initial={keys?.channel}
          options={channels.map((id) => [id, id])}
        />
        {groups}
      </>
    );
  }
  return (
    <>
      <TextField name="url" label={t("Address")} required initial={keys?.url} placeholder="ldaps://dc.example.com" />
      <TextField
        name="bind_dn"
        label={t("Sign in as")}
        required
        initial={keys?.bind_dn}
        placeholder="cn=yizhan,ou=services,dc=example,dc=com"
      />
      <TextField
        name="password"
        label={t("Password")}
        type="password"
        keepSpaces
        required={!keys}
        hint={keys && t("Leave it empty to keep the saved one.")}
      />
      <TextField
        name="base_dn"
        label={t("Search under")}
        required
        initial={keys?.base_dn}
        placeholder="dc=example,dc=com"
      />
      {groups}
      <ListField
        name="identities"
        label={t("Identities")}
        commas
        rows={2}
        initial={keys?.identities}
        placeholder="tg:{telegramId}"
        hint={t("Attributes that hold people's ids. Without any, people are matched by email.")}
      />
    </>
  );
}

function edit(directory: Directory, sync: Reload) {
  const path = `/api/directory/${directory.kind}`;
  const body = (values: Keys) => ({ keys: { ...directory.keys, ...values } });
  showDialog((close) => ({
    title: TITLES[directory.kind],
    children: (
      <TestedForm<Keys>
        test={(values) => api.post(`${path}/test`, body(values))}
        save={(values) => api.put(path, body(values)).then(sync).then(close)}
      >
        <Fields {...directory} />
      </TestedForm>
    ),
  }));
}

function DirectoryCard({ directory, reload }: { directory: Directory; reload: Reload }) {
  const { kind, keys, channels, state } = directory;
  const title = TITLES[kind];
  const sync = () => api.post("/api/directory/sync", {}).then(reload);
  if (!keys) {
    if (kind !== "ldap" && !channels.length) {
      const add = <Button label={t("Add a channel")} href={href("settings", "channels")} />;
      return <Card title={title} about={t("Add its channel under Settings first.")} actions={add} />;
    }
    return <Card title={title} actions={<Button label={t("Set up")} onClick={() => edit(directory, sync)} />} />;
  }
  const confirmLeavers = () =>
    ask({
      title: t("Have they really left?"),
      about: t("Everyone whom {title} no longer lists will get no answers, and cannot sign in.", { title }),
      submit: t("Shut them out"),
      danger: true,
      onSubmit: () => api.post("/api/directory/sync", { confirm: kind }).then(reload),
    });
  const remove = () =>
    ask({
      title: t("Remove {title}?", { title }),
      about: t("Its people lose the groups that it gave them."),
      submit: t("Remove"),
      danger: true,
      onSubmit: () => api.put(`/api/directory/${kind}`, { keys: null }).then(sync),
    });
  const badge = state.needs_confirming ? (
    <Badge tone="warn">{t("Needs confirming")}</Badge>
  ) : state.problem ? (
    <Badge tone="bad">{t("Failed")}</Badge>
  ) : state.synced_at ? (
    <Badge tone="good">{t("In sync")}</Badge>
  ) : null;
  return (
    <Card title={title} actions={badge}>
      {state.problem && <Callout tone={state.needs_confirming ? "warn" : "bad"}>{state.problem}</Callout>}
      <p class="muted">
        {state.synced_at
          ? rich("People: {count}. Last synced {time}", {
              count: formatNumber(state.people),
              time: <Time at={state.synced_at} />,
            })
          : t("Not synced yet.")}
      </p>
      <div class="row">
        {state.needs_confirming && <Button kind="danger" label={t("Confirm")} onClick={confirmLeavers} />}
        <Button label={t("Sync now")} onClick={sync} />
        <Button label={t("Edit")} onClick={() => edit(directory, sync)} />
        <Button kind="quiet" label={t("Remove")} onClick={remove} />
      </div>
    </Card>
  );
}

function Leavers({ list }: { list: PagedList<Leaver> }) {
  const readmit = ({ identity, name }: Leaver) =>
    ask({
      title: t("Let {name} back in?", { name }),
      about: t("Their linked accounts too."),
      submit: t("Let back in"),
      onSubmit: () => api.post("/api/directory/readmit", { identity }).then(list.reload),
    });
  const columns: Column<Leaver>[] = [
    {
      label: t("Person"),
      kind: "main",
      cell: ({ identity, name }) => (
        <Described title={name}>
          <a href={href("people", "person", identity)}>{identity}</a>
        </Described>
      ),
    },
    {
      kind: "actions",
      cell: (leaver) => <Button small label={t("Let back in")} onClick={() => readmit(leaver)} />,
    },
  ];
  return (
    <Card title={t("People who have left")} about={t("They get no answers, and cannot sign in.")}>
      <PagedTable list={list} columns={columns} rowKey={(leaver) => leaver.identity} />
    </Card>
  );
}

/** Those in use come first, and then those that can be set up at once. */
const rank = ({ kind, keys, channels }: Directory) => (keys ? 0 : kind === "ldap" || channels.length ? 1 : 2);

export default function Directories() {
  const found = useResource<{ directories: Directory[] }>("/api/directory");
  const leavers = usePaged<Leaver>("/api/directory/leavers");
  const reload = () => Promise.all([found.reload(), leavers.reload()]);
  return (
    <>
      <Heading
        title={t("Directory")}
        about={t("Keeps groups true, joins a person's accounts, and shuts out those who leave.")}
      />
      <Loaded resource={found}>
        {({ directories }) => (
          <div class="columns">
            {[...directories]
              .sort((one, other) => rank(one) - rank(other))
              .map((each) => (
                <DirectoryCard key={each.kind} directory={each} reload={reload} />
              ))}
          </div>
        )}
      </Loaded>
      {Boolean(leavers.data?.items.length) && <Leavers list={leavers} />}
    </>
  );
}
