// The default team and the others, with their targets and hours.

import type { ComponentChildren } from "preact";
import {
  api,
  ask,
  Badge,
  Button,
  Card,
  canOpen,
  Facts,
  formatDate,
  href,
  ListField,
  NumberField,
  TextField,
} from "#console";
import { plural, t } from "#words";
import { askTested } from "./tested-form";

/** Null switches off what a team would inherit. */
type Level = { target_minutes?: number | null } & Partial<
  Record<"escalate_to" | "hours" | "timezone" | "holidays", string | null>
>;
type Team = Level & { topics?: string[] };
type Keys = Level & { to?: string; teams?: Record<string, Team> };

export interface Setup {
  keys: Keys;
  members: Record<string, number>;
  webhook: { url: string; teams: string[] } | null;
}

export interface Props {
  setup: Setup;
  reload: () => Promise<void>;
}

const PATH = "/api/helpdesk";
const LEVEL: Record<keyof Level, [label: string, example: string]> = {
  target_minutes: [t("Answer within, in working minutes"), "240"],
  escalate_to: [t("When it is late, tell the group"), t("the owners")],
  hours: [t("Working hours"), t("Mon-Fri 09:00-18:00")],
  timezone: [t("Time zone"), "Asia/Shanghai"],
  holidays: [t("Public holidays of"), "CN"],
};
const NAMES = Object.keys(LEVEL) as (keyof Level)[];
const GROUP_HINT = t("One of the groups under People. A new name makes a group.");

function LevelFields({ level, inherited = {} }: { level: Level; inherited?: Level }) {
  const fields = NAMES.map((name) => {
    const shared = { name, label: LEVEL[name][0], placeholder: String(inherited[name] ?? LEVEL[name][1]) };
    if (name === "target_minutes") return <NumberField key={name} {...shared} initial={level[name]} min={1} />;
    return <TextField key={name} {...shared} initial={level[name] ?? ""} />;
  });
  return <>{fields}</>;
}

const levelFacts = (level: Level) =>
  NAMES.filter((name) => level[name]).map((name): [string, string] => [LEVEL[name][0], String(level[name])]);

/** An empty field is left out, so that it is inherited. A null from the config stays. */
function withValues<Stored extends Level>(stored: Stored, values: Partial<Stored>): Stored {
  const kept = Object.entries({ ...stored, ...values }).filter(
    ([name, value]) => value || stored[name as keyof Stored] === null,
  );
  return Object.fromEntries(kept.map(([name, value]) => [name, value || null])) as Stored;
}

function editKeys<Values>(
  title: string,
  fields: ComponentChildren,
  keysOf: (values: Values) => Keys,
  reload: Props["reload"],
) {
  const hint = t("Test shows where it would go. Nobody is told.");
  askTested<Values & { question: string }>(title, {
    fields: [fields, <TextField key="question" name="question" label={t("A question to test with")} hint={hint} />],
    async test({ question, ...values }) {
      const { team, back, due } = await api.post<{ team: string; back?: number; due?: number }>(`${PATH}/test`, {
        keys: keysOf(values as Values),
        question,
      });
      const found = [
        t("It goes to {team}.", { team }),
        back && t("They are away until {when}.", { when: formatDate(back) }),
        due && t("It is due by {when}.", { when: formatDate(due) }),
      ];
      return found.filter(Boolean).join(" ");
    },
    save: ({ question: _, ...values }) => api.put(PATH, { keys: keysOf(values as Values) }).then(reload),
  });
}

function Size({ count = 0 }: { count?: number }) {
  if (count) return <Badge>{plural("{count} account", "{count} accounts", { count })}</Badge>;
  return <Badge tone="warn">{t("Nobody is in it")}</Badge>;
}

const Members = () =>
  canOpen("people") ? <Button label={t("Choose its members")} href={href("people", "groups")} /> : null;

export function DefaultTeam({ setup: { keys, members }, reload }: Props) {
  const title = t("Default team");
  const fields = (
    <>
      <TextField
        name="to"
        label={t("Group")}
        initial={keys.to}
        hint={GROUP_HINT}
        suggestions={Object.keys(members)}
        required
      />
      <LevelFields level={keys} />
    </>
  );
  const edit = () => editKeys<Keys>(title, fields, (values) => withValues(keys, values), reload);
  const about = t("It takes what fits no other team for sure. Its times hold for teams that set none.");
  return (
    <Card title={title} about={about} actions={keys.to && <Size count={members[keys.to]} />}>
      {keys.to && <Facts pairs={[[t("Group"), keys.to], ...levelFacts(keys)]} />}
      <div class="row">
        <Button kind={keys.to ? undefined : "primary"} label={keys.to ? t("Edit") : t("Set up")} onClick={edit} />
        {keys.to && <Members />}
      </div>
    </Card>
  );
}

export function editTeam({ setup: { keys, members }, reload }: Props, name?: string) {
  const { teams = {} } = keys;
  const team = (name && teams[name]) || {};
  const validate = (group: string) =>
    Object.hasOwn(teams, group) ? t("That team is already listed. Edit it instead.") : undefined;
  const hint = t(
    "One a line, a few words each. Give the default team topics too, to keep sensitive questions with it.",
  );
  const fields = (
    <>
      {!name && (
        <TextField
          name="group"
          label={t("Group")}
          hint={GROUP_HINT}
          suggestions={Object.keys(members)}
          validate={validate}
          required
        />
      )}
      <ListField name="topics" label={t("Topics")} initial={team.topics} hint={hint} commas />
      <LevelFields level={team} inherited={keys} />
    </>
  );
  const keysOf = ({ group = name ?? "", ...values }: Team & { group?: string }) => ({
    ...keys,
    teams: { ...teams, [group]: withValues(team, values) },
  });
  editKeys(name ?? t("New team"), fields, keysOf, reload);
}

export function TeamCard({ name, ...props }: Props & { name: string }) {
  const { keys, members } = props.setup;
  const { [name]: team = {}, ...teams } = keys.teams ?? {};
  const remove = () =>
    ask({
      title: t("Remove {name}?", { name }),
      about: t("It gets no new questions. The group stays, and keeps those it has."),
      submit: t("Remove"),
      danger: true,
      onSubmit: () => api.put(PATH, { keys: { ...keys, teams } }).then(props.reload),
    });
  return (
    <Card title={name} actions={<Size count={members[name]} />}>
      <Facts pairs={[[t("Topics"), team.topics?.join(", ") || t("Only what staff pass to it")], ...levelFacts(team)]} />
      <div class="row">
        <Button label={t("Edit")} onClick={() => editTeam(props, name)} />
        <Members />
        <Button kind="quiet" label={t("Remove")} onClick={remove} />
      </div>
    </Card>
  );
}
