import { Badge, Button, Callout, Card, href, type Tone } from "#console";
import { t } from "#words";

interface Link {
  name: string;
  kind: string;
  state: "up" | "down" | "unknown" | "off";
  problem: string;
}

export interface Health {
  channels: Link[];
  models: Link[];
  config_broken: boolean;
  search: string[];
  plugins: Record<string, string>;
}

type States = Record<Link["state"], [string, Tone?]>;

const STATES: States = {
  up: [t("Connected"), "good"],
  down: [t("Failing"), "bad"],
  unknown: [t("Not connected yet"), "warn"],
  off: [t("Turned off")],
};
const MODEL_STATES: States = { ...STATES, up: [t("No failure seen"), "good"] };

export const Faults = ({ config_broken, search, plugins }: Health) => (
  <>
    {Object.entries(plugins).map(([name, reason]) => (
      <Callout key={name} tone="bad">
        {t("The plugin {name} could not be loaded. {reason}", { name, reason })}
      </Callout>
    ))}
    {search.length > 0 && (
      <Callout tone="warn">{t("Answers go by keywords for now. {reason}", { reason: search.join(" ") })}</Callout>
    )}
    {config_broken && (
      <Callout tone="bad">
        <a href={href("settings", "file")}>{t("config.yaml has a mistake, so its last good version is in force.")}</a>
      </Callout>
    )}
  </>
);

function LinkList({ links, states, none }: { links: Link[]; states: States; none: string }) {
  if (!links.length) return <p class="muted">{none}</p>;
  return links.map(({ name, kind, state, problem }) => (
    <div class="overview-link" key={name}>
      <strong>{name}</strong>
      <span class="muted">{kind}</span>
      <Badge tone={states[state][1]}>{states[state][0]}</Badge>
      {problem && <p class="problem">{problem}</p>}
    </div>
  ));
}

export const Links = ({ channels, models }: Health) => (
  <div class="columns">
    <Card title={t("Channels")} actions={<Button small href={href("settings", "channels")} label={t("Manage")} />}>
      <LinkList links={channels} states={STATES} none={t("Only web chat so far.")} />
    </Card>
    <Card title={t("Models")} actions={<Button small href={href("settings", "models")} label={t("Manage")} />}>
      <LinkList links={models} states={MODEL_STATES} none={t("None, so answers are quoted from documents.")} />
    </Card>
  </div>
);
