import { api, ask, Button, Card, Facts, Heading, ListField, Loaded, TextField, useResource } from "#console";
import { t } from "#words";
import { DefaultTeam, editTeam, type Props, type Setup, TeamCard } from "./teams";
import { askTested } from "./tested-form";

const WEBHOOK = "/api/helpdesk/webhook";

function TicketSystem({ setup: { keys, webhook }, reload }: Props) {
  const title = t("Ticket system");
  const secretHint = webhook ? t("Leave it empty to keep the saved one.") : t("16 characters or more.");
  const fields = (
    <>
      <TextField
        name="url"
        label={t("Address")}
        initial={webhook?.url}
        placeholder="https://tickets.example.com/yizhan"
        required
      />
      <TextField
        name="secret"
        type="password"
        label={t("Signing secret")}
        hint={secretHint}
        minLength={16}
        required={!webhook}
      />
      <ListField
        name="teams"
        label={t("Teams")}
        initial={webhook?.teams}
        placeholder={keys.to}
        hint={t("Only these teams' questions are sent to it.")}
        rows={2}
        commas
        required
      />
    </>
  );
  const edit = () =>
    askTested(title, {
      fields,
      test: async (values) => (await api.post<{ found: string }>(`${WEBHOOK}/test`, { keys: values })).found,
      save: (values) => api.put(WEBHOOK, { keys: values }).then(reload),
    });
  const remove = () =>
    ask({
      title: t("Stop sending to it?"),
      submit: t("Remove"),
      danger: true,
      onSubmit: () => api.put(WEBHOOK, { keys: null }).then(reload),
    });
  return (
    <Card
      title={title}
      about={t("It is sent signed events. To answer or close, it uses the token of a staff account in the team.")}
    >
      {webhook && (
        <Facts
          pairs={[
            [t("Address"), webhook.url],
            [t("Teams"), webhook.teams.join(", ")],
          ]}
        />
      )}
      <div class="row">
        <Button label={webhook ? t("Edit") : t("Set up")} onClick={edit} />
        {webhook && <Button kind="quiet" label={t("Remove")} onClick={remove} />}
      </div>
    </Card>
  );
}

export default function Helpdesk() {
  const resource = useResource<Setup>("/api/helpdesk");
  const { data, reload } = resource;
  return (
    <>
      <Heading title={t("Helpdesk")} about={t("Who takes the questions that Yizhan cannot answer, and how soon.")}>
        {data?.keys.to && (
          <Button kind="primary" icon="add" label={t("Add a team")} onClick={() => editTeam({ setup: data, reload })} />
        )}
      </Heading>
      <Loaded resource={resource}>
        {(setup) => (
          <div class="columns">
            <DefaultTeam setup={setup} reload={reload} />
            {Object.keys(setup.keys.teams ?? {}).map((name) => (
              <TeamCard key={name} name={name} setup={setup} reload={reload} />
            ))}
            {setup.keys.to && <TicketSystem setup={setup} reload={reload} />}
          </div>
        )}
      </Loaded>
    </>
  );
}
