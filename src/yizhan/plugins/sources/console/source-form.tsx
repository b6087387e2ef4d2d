import { AudiencePicker, api, SelectField, TextField } from "#console";
import { type GroupMap, GroupsField, TestedForm } from "#console/ui/tested-form";
import { t } from "#words";

export interface SourceType {
  name: string;
  title: string;
  keys: { name: string; label: string; required: boolean; example: string }[];
  has_permissions: boolean;
}

export interface Source {
  name: string;
  keys: { type: string; audience?: string[]; groups?: GroupMap; [key: string]: unknown } | null;
  syncing: boolean;
  synced_at: number | null;
  problem: string;
  counts: { documents: number; withheld: number; failed: number };
  left_out: { title: string; url: string; withheld: boolean; why: string }[];
}

export interface SourceList {
  types: SourceType[];
  sources: Source[];
  groups: string[];
  channels: Record<string, string>;
}

/** For the keys that only sources have, or that mean something of their own here. */
const LABELS: Record<string, string> = {
  secret: t("Password or token"),
  branch: t("Branch"),
  link: t("Citations link to"),
  max_pages: t("Most pages"),
  endpoint: t("Endpoint"),
  region: t("Region"),
  host_key: t("The server's fingerprint"),
  key_file: t("Private key's file"),
  channel: t("Channel"),
  wiki: t("Wiki's id"),
};

interface Props {
  type: SourceType;
  source?: Source;
  listed: SourceList;
  onSaved: () => unknown;
}

interface Values {
  name?: string;
  keys: Record<string, unknown>;
}

export function SourceForm({ type, source, listed: { groups, channels, sources }, onSaved }: Props) {
  const saved = source?.keys;
  const path = ({ name }: Values) => `/api/sources/${source?.name ?? name}`;
  const body = ({ keys }: Values) => {
    const given = Object.entries(keys).map(([name, value]) => [name, value === "" ? undefined : value]);
    return { keys: { type: type.name, ...saved, ...Object.fromEntries(given) } };
  };

  function checkName(name: string) {
    if (!/^[A-Za-z0-9][\w-]{0,39}$/.test(name)) return t("Use up to 40 letters, digits and dashes.");
    return sources.some((each) => each.name === name) ? t("Another source has that name.") : undefined;
  }

  function keyField({ name, label, required, example }: SourceType["keys"][number]) {
    const shared = { name: `keys.${name}`, label: LABELS[name] ?? label, required };
    if (name === "secret")
      return (
        <TextField
          key={name}
          {...shared}
          type="password"
          required={required && !saved}
          placeholder={example}
          hint={saved && t("Leave it empty to keep the saved one.")}
        />
      );
    const initial = saved?.[name] == null ? undefined : String(saved[name]);
    const ours = name === "channel" ? Object.keys(channels).filter((id) => channels[id] === type.name) : [];
    if (ours.length)
      return <SelectField key={name} {...shared} initial={initial} options={ours.map((id) => [id, id])} />;
    return <TextField key={name} {...shared} initial={initial} placeholder={example} />;
  }

  return (
    <TestedForm<Values>
      test={(values) => api.post(`${path(values)}/test`, body(values))}
      save={(values) => api.put(path(values), body(values)).then(onSaved)}
    >
      {!source && (
        <TextField
          name="name"
          label={t("Name")}
          required
          code
          placeholder="handbook"
          validate={checkName}
          hint={t("Letters, digits and dashes.")}
        />
      )}
      {type.keys.map(keyField)}
      <AudiencePicker name="keys.audience" required groups={groups} initial={saved?.audience} />
      {type.has_permissions && (
        <GroupsField
          name="keys.groups"
          initial={saved?.groups}
          placeholder="hr: hr-team"
          hint={t("For restricted pages. One a line: our group, a colon, and theirs.")}
        />
      )}
    </TestedForm>
  );
}
