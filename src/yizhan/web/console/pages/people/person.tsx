// One person: their accounts, what they may read, and the data held on them.

import {
  api,
  ask,
  Button,
  Card,
  Facts,
  Heading,
  href,
  Loaded,
  navigate,
  session,
  TextField,
  Time,
  toast,
  useResource,
} from "#console";
import { t } from "#words";
import { Access } from "./access";
import { type Person, pageOf, Standing } from "./standing";

type Done = () => Promise<unknown>;

async function download({ identity }: Person) {
  const held = await api.post("/api/people/export", { identity });
  const file = URL.createObjectURL(new Blob([JSON.stringify(held, null, 1)], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href: file, download: "yizhan-export.json" }).click();
  setTimeout(() => URL.revokeObjectURL(file), 60_000);
}

const erase = ({ identity, linked }: Person) =>
  ask({
    title: t("Erase this person's data?"),
    about: t("The messages of {accounts}, and everything else kept for them, go for good.", {
      accounts: [identity, ...linked].join(", "),
    }),
    fields: (
      <TextField
        name="typed"
        label={t("Type {identity} to confirm", { identity })}
        code
        autocomplete="off"
        validate={(typed) => (typed === identity ? undefined : t("That is not their identity."))}
      />
    ),
    submit: t("Erase"),
    danger: true,
    async onSubmit() {
      await api.post("/api/people/erase", { identity });
      toast(t("Erased"));
      navigate(href("people"));
    },
  });

const unlink = (identity: string, done: Done) =>
  ask({
    title: t("Unlink {identity}?", { identity }),
    about: t("It becomes a separate person, and keeps what it said and stored."),
    submit: t("Unlink"),
    onSubmit: () => api.post("/api/people/unlink", { identity }).then(done),
  });

function Linked({ accounts, done }: { accounts: string[]; done: Done }) {
  if (!accounts.length) return <span class="muted">{t("None. They can send /link.")}</span>;
  return (
    <div class="stack">
      {accounts.map((other) => (
        <div class="row" key={other}>
          <a href={pageOf(other)}>{other}</a>
          <Button small label={t("Unlink")} onClick={() => unlink(other, done)} />
        </div>
      ))}
    </div>
  );
}

export function PersonPage({ identity }: { identity: string }) {
  const found = useResource<Person>("/api/people/person", { query: { person: identity } });
  const theirPages = session().pages.filter(({ by_person }) => by_person);
  return (
    <Loaded resource={found}>
      {(person) => (
        <div class="people-person">
          <Heading title={person.name} about={identity}>
            <Button icon="back" label={t("All people")} href={href("people")} />
          </Heading>
          <Card>
            <Facts
              pairs={[
                [t("Groups"), <Standing key="groups" person={person} />],
                [t("Time zone"), person.timezone],
                [t("Last wrote"), person.last_at ? <Time at={person.last_at} /> : "–"],
                [t("Linked accounts"), <Linked key="linked" accounts={person.linked} done={found.reload} />],
              ]}
            />
            <div class="row">
              {theirPages.map(({ name, title }) => (
                <Button key={name} label={title} href={href(name, identity)} />
              ))}
            </div>
          </Card>
          <Access person={person} />
          <Card title={t("Their data")} about={t("Everything held on them in this space, linked accounts included.")}>
            <div class="row">
              <Button icon="download" label={t("Export")} onClick={() => download(person)} />
              <Button kind="danger" label={t("Erase")} onClick={() => erase(person)} />
            </div>
          </Card>
        </div>
      )}
    </Loaded>
  );
}
