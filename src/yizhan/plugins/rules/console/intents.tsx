import {
  api,
  ask,
  Badge,
  Button,
  Card,
  type Column,
  Described,
  ListField,
  Loaded,
  Table,
  TextField,
  useResource,
} from "#console";
import { t } from "#words";
import { Tester } from "./keywords";

interface Intent {
  name: string;
  built_in: string[];
  added: string[];
}

const INTENTS = "/api/rules/intents";

const checkName = (name: string) =>
  /^(social|action|domain)\.[\p{L}\p{N}_]+$/u.test(name)
    ? undefined
    : t("Write one word after social., action. or domain.");

const edit = (intent: Intent | null, onDone: () => unknown) =>
  ask<{ name?: string; phrases: string[] }>({
    title: intent?.name ?? t("Add an intent"),
    fields: (
      <>
        {!intent && (
          <TextField
            name="name"
            label={t("Name")}
            code
            required
            placeholder="domain.payroll"
            validate={checkName}
            hint={t("It begins with social., action. or domain.")}
          />
        )}
        <ListField
          name="phrases"
          rows={6}
          label={t("Your phrases, one to a line")}
          initial={intent?.added}
          required={!intent}
        />
      </>
    ),
    submit: t("Save"),
    async onSubmit({ name = intent?.name, phrases }) {
      const earlier = intent
        ? []
        : ((await api.get<Intent[]>(INTENTS)).find((each) => each.name === name)?.added ?? []);
      await api.put(INTENTS, { name, phrases: [...earlier, ...phrases], seen: intent?.added ?? earlier }).then(onDone);
    },
  });

export function Intents() {
  const intents = useResource<Intent[]>(INTENTS);
  const columns: Column<Intent>[] = [
    {
      label: t("Intent"),
      kind: "main",
      cell: ({ name, added, built_in: builtIn }) => (
        <Described
          title={name}
          marks={added.map((phrase) => (
            <Badge key={phrase} tone="accent">
              {phrase}
            </Badge>
          ))}
        >
          {builtIn.join(" · ")}
        </Described>
      ),
    },
    {
      kind: "actions",
      cell: (intent) => <Button small label={t("Add phrases")} onClick={() => edit(intent, intents.reload)} />,
    },
  ];
  return (
    <>
      <Tester />
      <Card
        title={t("Intents")}
        about={t("They spot pleasantries and help to choose skills.")}
        actions={<Button icon="add" label={t("Add an intent")} onClick={() => edit(null, intents.reload)} />}
      >
        <Loaded resource={intents}>{(rows) => <Table columns={columns} rows={rows} />}</Loaded>
      </Card>
    </>
  );
}
