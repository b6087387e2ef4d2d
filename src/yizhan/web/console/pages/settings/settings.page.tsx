import "./settings.css";
import { useState } from "preact/hooks";
import {
  api,
  Card,
  Form,
  Heading,
  href,
  LANGUAGE_NAMES,
  Loaded,
  NumberField,
  type PageProps,
  SelectField,
  Tabs,
  TextField,
  toast,
  useResource,
} from "#console";
import { ZoneField, zoneNamed } from "#console/ui/zone-field";
import { t } from "#words";
import { ConfigFile } from "./config-file";
import { Channels, Models } from "./lists";

interface GeneralSettings {
  timezone: string;
  language: string;
  merge_window: number;
  public_url: string | null;
}

function GeneralForm({ opened }: { opened: GeneralSettings }) {
  // What the fields were filled from. The server writes only what differs from it.
  const [seen, setSeen] = useState(opened);
  async function save(values: GeneralSettings) {
    const edited = { ...values, timezone: zoneNamed(values.timezone), public_url: values.public_url || null };
    await api.put("/api/settings/general", { ...edited, seen });
    setSeen(edited);
    toast(t("Saved"));
  }
  return (
    <div class="settings-form">
      <Form submit={t("Save")} onSubmit={save}>
        <ZoneField
          name="timezone"
          required
          initial={seen.timezone}
          hint={t("For schedules, quiet hours and the days of charts. Your own is under My account.")}
        />
        <SelectField
          name="language"
          label={t("Default language")}
          options={LANGUAGE_NAMES}
          initial={seen.language}
          hint={t("Until a chat's own language is known.")}
        />
        <NumberField
          name="merge_window"
          label={t("Seconds to wait for the rest of a burst")}
          required
          min={0}
          initial={seen.merge_window}
        />
        <TextField
          name="public_url"
          label={t("Public address")}
          type="url"
          placeholder="https://yizhan.example.com"
          initial={seen.public_url ?? ""}
          hint={t("Only if people reach the console by name, as through a proxy.")}
        />
      </Form>
    </div>
  );
}

function General() {
  const general = useResource<GeneralSettings>("/api/settings/general");
  return (
    <Card>
      <Loaded resource={general}>{(found) => <GeneralForm opened={found} />}</Loaded>
    </Card>
  );
}

const PARTS = [
  { path: [], label: t("General"), Part: General },
  { path: ["models"], label: t("Models"), Part: Models },
  { path: ["channels"], label: t("Channels"), Part: Channels },
  { path: ["file"], label: "config.yaml", Part: ConfigFile },
];

export default function Settings({ path: [name] }: PageProps) {
  const Part = PARTS.find(({ path }) => path[0] === name)?.Part ?? General;
  return (
    <>
      <Heading
        title={t("Settings")}
        about={t("Changes are checked, written to config.yaml and take effect at once.")}
      />
      <Tabs
        label={t("Settings")}
        links={PARTS.map(({ path, label }) => ({ href: href("settings", ...path), label }))}
      />
      <Part />
    </>
  );
}
