// The groups and the owners, as the config lists them.

import { api, ask, Badge, Button, Card, Empty, Loaded, TextField, useResource } from "#console";
import { t } from "#words";
import { pageOf } from "./standing";

const GROUPS = "/api/people/groups";

interface AllGroups {
  owners: string[];
  groups: Record<string, string[]>;
  unmatched: string[];
  synced: Record<string, string[]>;
}

type Done = () => Promise<unknown>;

const IdentityField = ({ label }: { label: string }) => (
  <TextField
    name="identity"
    label={label}
    required
    code
    hint={t("Such as tg:42, or web:ada for an account of this console.")}
  />
);

const makeGroup = (done: Done) =>
  ask({
    title: t("New group"),
    fields: (
      <>
        <TextField name="group" label={t("Name")} required placeholder="hr" />
        <IdentityField label={t("First member")} />
      </>
    ),
    submit: t("Add"),
    onSubmit: (membership) => api.post(`${GROUPS}/join`, membership).then(done),
  });

const removeGroup = (group: string, done: Done) =>
  ask({
    title: t("Remove the group {group}?", { group }),
    about: t("Documents kept to it stay closed until you give them other readers."),
    submit: t("Remove"),
    danger: true,
    onSubmit: () => api.delete(`${GROUPS}/${encodeURIComponent(group)}`).then(done),
  });

/** `group` is null for the owners. */
function Members({ group, all, done }: { group: string | null; all: AllGroups; done: Done }) {
  const title = group ?? t("Owners");
  const listed = group === null ? all.owners : (all.groups[group] ?? []);
  const synced = group === null ? [] : (all.synced[group] ?? []);
  const add = () =>
    ask<{ identity: string }>({
      title: t("Add to {title}", { title }),
      fields: <IdentityField label={t("Identity")} />,
      submit: t("Add"),
      onSubmit: ({ identity }) => api.post(`${GROUPS}/join`, { group, identity }).then(done),
    });
  const remove = (identity: string) =>
    ask({
      title: t("Remove {identity} from {title}?", { identity, title }),
      submit: t("Remove"),
      danger: true,
      onSubmit: () => api.post(`${GROUPS}/leave`, { group, identity }).then(done),
    });
  const actions = (
    <>
      <Button small icon="add" label={t("Add")} onClick={add} />
      {group !== null && (
        <Button
          kind="quiet"
          icon="remove"
          iconOnly
          label={t("Remove the group {group}", { group })}
          onClick={() => removeGroup(group, done)}
        />
      )}
    </>
  );
  return (
    <Card title={title} actions={actions}>
      {group === null && (
        <p class="muted">{t("They run Yizhan from chat. The console's owners are under Accounts.")}</p>
      )}
      {listed.length + synced.length ? (
        <ul class="people-members">
          {[...listed, ...synced].map((identity) => (
            <li key={identity}>
              <a class="people-name" href={pageOf(identity)}>
                {identity}
              </a>
              {all.unmatched.includes(identity) && <Badge tone="warn">{t("Matches nobody")}</Badge>}
              {listed.includes(identity) ? (
                <Button
                  kind="quiet"
                  icon="remove"
                  iconOnly
                  label={t("Remove {identity}", { identity })}
                  onClick={() => remove(identity)}
                />
              ) : (
                <Badge>{t("Synced")}</Badge>
              )}
            </li>
          ))}
        </ul>
      ) : (
        <p class="muted">{t("Nobody yet.")}</p>
      )}
    </Card>
  );
}

export function Groups() {
  const found = useResource<AllGroups>(GROUPS);
  return (
    <Loaded resource={found}>
      {(all) => (
        <div class="columns">
          <Members group={null} all={all} done={found.reload} />
          {Object.keys(all.groups).map((group) => (
            <Members key={group} group={group} all={all} done={found.reload} />
          ))}
          <Card>
            <Empty
              icon="add"
              title={t("A group for each team")}
              about={t("Keep documents to it, or hand it questions.")}
            >
              <Button kind="primary" label={t("New group")} onClick={() => makeGroup(found.reload)} />
            </Empty>
          </Card>
        </div>
      )}
    </Loaded>
  );
}
