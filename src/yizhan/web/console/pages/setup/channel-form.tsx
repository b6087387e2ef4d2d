// Tries and adds a channel, for the first run and for Settings.

import { useState } from "preact/hooks";
import { api, CheckField, Loaded, NumberField, SelectField, TextField, useResource } from "#console";
import { TestedForm } from "#console/ui/tested-form";
import { t } from "#words";
import { type AddProps, unusedName } from "./state";

export const PLATFORMS: Record<string, string> = {
  telegram: "Telegram",
  slack: "Slack",
  discord: "Discord",
  dingtalk: t("DingTalk robot"),
  feishu: t("Feishu or Lark bot"),
  "wecom-robot": t("WeCom smart robot"),
  "wecom-app": t("WeCom app"),
  "qq-bot": t("QQ official bot"),
  onebot: t("QQ, through OneBot"),
  ilink: t("WeChat bot"),
  gewechat: t("WeChat, through GeWeChat"),
  miniprogram: t("WeChat mini program"),
  email: t("Email"),
  matrix: "Matrix",
  "dingtalk-user": t("DingTalk, as you"),
  "feishu-user": t("Feishu, as you"),
  "wecom-user": t("WeCom, as you"),
};

interface Key {
  name: string;
  label: string;
  kind: "text" | "secret" | "number" | "switch" | "choice";
  required: boolean;
  default: string | number | boolean | null;
  choices: string[];
  link: string;
}

type Values = Record<string, Key["default"]> & { id: string; allow: string };

/** The hint gives its key, which is the name that the manual and error messages use. */
function KeyField({ name, label, kind, required, choices, link, default: initial }: Key) {
  const hint = (
    <>
      <code>{name}</code>{" "}
      {link && (
        <a href={link} target="_blank" rel="noreferrer">
          {t("Create the app to get it")}
        </a>
      )}
    </>
  );
  const field = { name, label, required, hint };
  if (kind === "switch") return <CheckField {...field} required={false} initial={initial === true} />;
  if (kind === "number") return <NumberField {...field} initial={initial as number | null} />;
  const text = { ...field, initial: String(initial ?? "") };
  if (kind === "choice") return <SelectField {...text} options={choices.map((each) => [each, each])} />;
  return <TextField {...text} type={kind === "secret" ? "password" : "text"} />;
}

export const idsIn = (text: string) => text.split(/[\s,，、]+/).filter(Boolean);

export const AllowField = ({ allow = [] }: { allow?: string[] }) => (
  <TextField
    name="allow"
    label={t("Who may talk to it")}
    initial={allow.join(", ")}
    hint={t(
      "Platform ids of people or groups, separated by commas, or * for anyone. Left empty, only owners. The log shows the id of whoever is turned away.",
    )}
  />
);

function TypeForm({ state, onSaved, type, keys }: AddProps & { type: string; keys: Key[] }) {
  const optional = keys.filter(({ required }) => !required);
  function entry(values: Values) {
    const changed = keys.filter((key) => !["", null, key.default].includes(values[key.name] ?? null));
    const allow = idsIn(values.allow);
    return { id: values.id, type, allow, keys: Object.fromEntries(changed.map(({ name }) => [name, values[name]])) };
  }
  return (
    <TestedForm<Values>
      test={(values) => api.post("/api/setup/channels/test", entry(values))}
      save={(values) => api.post("/api/setup/channels", entry(values)).then(onSaved)}
    >
      <TextField name="id" label={t("A name for it")} required initial={unusedName(type, state.channels)} />
      {keys.map((key) => key.required && <KeyField key={key.name} {...key} />)}
      <AllowField />
      {optional.length > 0 && (
        <details class="more">
          <summary>{t("More keys")}</summary>
          <div class="form">
            {optional.map((key) => (
              <KeyField key={key.name} {...key} />
            ))}
          </div>
        </details>
      )}
    </TestedForm>
  );
}

export function ChannelForm(props: AddProps) {
  const types = props.state.channel_types;
  const [type, setType] = useState(types[0] ?? "");
  const keys = useResource<Key[]>(`/api/setup/channel-types/${type}`);
  return (
    <div class="form">
      <SelectField
        label={t("Platform")}
        options={types.map((each) => [each, PLATFORMS[each] ?? each])}
        value={type}
        onChange={setType}
      />
      <Loaded resource={keys}>{(found) => <TypeForm key={type} {...props} type={type} keys={found} />}</Loaded>
    </div>
  );
}
