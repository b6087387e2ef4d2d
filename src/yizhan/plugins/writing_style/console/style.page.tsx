import { Fragment } from "preact";
import {
  api,
  ask,
  Badge,
  Button,
  Card,
  type Column,
  Empty,
  Facts,
  formatNumber,
  Heading,
  Loaded,
  NumberField,
  PagedTable,
  Time,
  usePaged,
  useResource,
} from "#console";
import { t } from "#words";
import "./style.css";

interface Version {
  id: number;
  at: number;
  active: boolean;
  learned_from: number;
  channels: string[];
  traits: { length: number; words: string[]; habits: Record<string, number> };
}

interface InUse {
  version: Version;
  instruction: string;
}

interface Scored {
  version: Version;
  score: { likeness: number; baseline: number } | null;
}

const HABITS: Record<string, string> = {
  emoji: t("Emoji"),
  full_stop: t("Ends with a full stop"),
  exclamation: t("Exclamation marks"),
  question: t("Asks a question"),
  tilde: t("Tildes"),
  lower_case: t("Begins in lower case"),
  lines: t("Several lines"),
  markup: t("Lists and bold"),
};

const score = (onDone: () => unknown) =>
  ask({
    title: t("Score this style"),
    about: t("The model answers what you once answered, with the style and without. Each reply takes two model calls."),
    fields: <NumberField name="replies" label={t("Replies, at most")} initial={20} min={1} max={100} whole required />,
    submit: t("Score"),
    onSubmit: (asked) => api.post("/api/style/scores", asked).then(onDone),
  });

function Profile({ version: { traits, channels }, instruction }: InUse) {
  const words = (
    <div class="row">
      {traits.words.map((word) => (
        <Badge key={word} tone="accent">
          {word}
        </Badge>
      ))}
    </div>
  );
  return (
    <div class="columns">
      <div class="style-facts">
        <Facts
          pairs={[
            [t("Usual length"), t("{length} characters", { length: traits.length })],
            [t("Favourite words"), traits.words.length ? words : "–"],
            [t("Learned on"), channels.join(", ")],
          ]}
        />
        <details class="more">
          <summary>{t("What the model is told")}</summary>
          <p class="muted">{instruction}</p>
        </details>
      </div>
      <div class="style-habits">
        {Object.entries(traits.habits).map(([name, share]) => (
          <Fragment key={name}>
            <span>{HABITS[name] ?? name}</span>
            <div class="style-bar">
              <i style={{ width: `${100 * share}%` }} />
            </div>
            <span class="muted">{formatNumber(share, { style: "percent" })}</span>
          </Fragment>
        ))}
      </div>
    </div>
  );
}

const figure = (value?: number) =>
  value === undefined ? "–" : formatNumber(value, { minimumFractionDigits: 2, maximumFractionDigits: 2 });

export default function Style() {
  const current = useResource<InUse | null>("/api/style", { topics: "style:changed" });
  const list = usePaged<Scored>("/api/style/versions", { topics: "style:changed" });
  const reload = () => Promise.all([current.reload(), list.reload()]);
  const choose = (version: number) => api.put("/api/style", { version }).then(reload);
  const columns: Column<Scored>[] = [
    { label: t("Version"), cell: ({ version }) => <strong>{version.id}</strong> },
    { label: t("Learned"), cell: ({ version }) => <Time at={version.at} /> },
    { label: t("Messages"), kind: "number", cell: ({ version }) => formatNumber(version.learned_from) },
    { label: t("Likeness"), kind: "number", cell: (row) => figure(row.score?.likeness) },
    { label: t("With no style"), kind: "number", cell: (row) => figure(row.score?.baseline) },
    {
      kind: "actions",
      cell: ({ version }) =>
        version.active ? (
          <Badge tone="good">{t("In use")}</Badge>
        ) : (
          <Button small label={t("Use this one")} onClick={() => choose(version.id)} />
        ),
    },
  ];
  const actions = (
    <>
      <Button small label={t("Score")} onClick={() => score(reload)} />
      <Button small label={t("Stop using")} onClick={() => choose(0)} />
    </>
  );
  const hint = t("It is learned from what you write through a signed-in account, and takes at least 10 messages.");
  return (
    <>
      <Heading title={t("Style")} about={t("Answers that sound like you.")}>
        <Button
          kind="primary"
          label={t("Learn from my messages")}
          onClick={() => api.post("/api/style/versions").then(reload)}
        />
      </Heading>
      <Loaded resource={current}>
        {(inUse) =>
          inUse ? (
            <Card title={t("Version {number}", { number: inUse.version.id })} actions={actions}>
              <Profile {...inUse} />
            </Card>
          ) : (
            <Card>
              <Empty icon="edit" title={t("No style is in use")} about={hint} />
            </Card>
          )
        }
      </Loaded>
      <Card title={t("Versions")}>
        <PagedTable
          list={list}
          columns={columns}
          rowKey={({ version }) => version.id}
          empty={<p class="muted">{t("None yet.")}</p>}
        />
      </Card>
    </>
  );
}
