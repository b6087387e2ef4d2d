import {
  api,
  ask,
  Badge,
  Button,
  Card,
  CheckList,
  Copyable,
  Form,
  Heading,
  href,
  ListField,
  Loaded,
  TextField,
  toast,
  useResource,
} from "#console";
import { type Provider, titleOf } from "#console/lib/sign-on";
import { type GroupMap, GroupsField, TestedForm } from "#console/ui/tested-form";
import { t } from "#words";

interface Oidc {
  issuer: string;
  client_id: string;
  title: string;
  scopes: string;
  groups_claim: string | null;
  groups: GroupMap;
  allow: string[];
  owners: string[];
  staff: string[];
}

interface Setup {
  oidc: Oidc | null;
  site: string;
  channels: Provider[];
  sign_on_with: string[];
}

function OidcCard({ oidc, site, reload }: Setup & { reload: () => unknown }) {
  const save = (values: Oidc | null) => api.put("/api/sign-on/oidc", { oidc: values }).then(reload);
  const turnOff = () =>
    ask({ title: t("Turn off OpenID Connect?"), submit: t("Turn off"), danger: true, onSubmit: () => save(null) });
  return (
    <Card
      title="OpenID Connect"
      about={t("Keycloak, Microsoft Entra ID, Okta, Google and others.")}
      actions={
        oidc && (
          <>
            <Badge tone="good">{t("On")}</Badge>
            <Button small label={t("Turn off")} onClick={turnOff} />
          </>
        )
      }
    >
      <p class="muted">{t("Register this redirect address there:")}</p>
      <Copyable text={`${site}/auth/oidc/callback`} />
      <TestedForm<Oidc>
        key={oidc === null}
        test={(values) => api.post("/api/sign-on/oidc/test", { oidc: values })}
        save={save}
      >
        <TextField
          name="issuer"
          label={t("Issuer")}
          required
          initial={oidc?.issuer}
          placeholder="https://id.example.com/realms/company"
        />
        <TextField name="client_id" label={t("Client ID")} required initial={oidc?.client_id} />
        <TextField
          name="client_secret"
          label={t("Client secret")}
          type="password"
          hint={oidc && t("Leave it empty to keep the saved one.")}
        />
        <TextField name="title" label={t("Name on the sign-in page")} initial={oidc?.title} />

        <TextField name="scopes" label={t("Scopes")} initial={oidc?.scopes} placeholder="openid profile email" />
        <TextField
          name="groups_claim"
          label={t("Claim with the groups")}
          initial={oidc?.groups_claim ?? ""}
          placeholder="groups"
        />

        <GroupsField
          initial={oidc?.groups}
          placeholder="hr: /people-team"
          hint={t("One a line: our group, a colon, and the claim's value. A group of the same name needs no line.")}
        />
        <ListField
          name="allow"
          label={t("Who may sign in")}
          rows={2}
          initial={oidc?.allow}
          hint={t("One a line: a value of the claim, or @example.com. Left empty, anyone whom the provider signs in.")}
        />
        <ListField
          name="owners"
          label={t("Who is an owner")}
          rows={2}
          initial={oidc?.owners}
          hint={t("Values of the claim, one a line. With this or the next, roles follow the claim.")}
        />
        <ListField name="staff" label={t("Who is staff")} rows={2} initial={oidc?.staff} />
      </TestedForm>
    </Card>
  );
}

function PlatformsCard({ channels, sign_on_with, site }: Setup) {
  const save = (values: object) => api.put("/api/sign-on/platforms", values).then(() => toast(t("Saved")));
  return (
    <Card
      title={t("Feishu, DingTalk and WeCom")}
      about={t("With the app of a channel. People are then the same here and in chat.")}
    >
      {channels.length ? (
        <Form submit={t("Test and save")} onSubmit={save}>
          <CheckList
            name="sign_on_with"
            label={t("Sign in with")}
            initial={sign_on_with}
            options={channels.map((each) => [each.name, `${titleOf(each)} (${each.name})`])}
          />
          <p class="muted">{t("Register each one's redirect address with its app:")}</p>
          {channels.map(({ name }) => (
            <Copyable key={name} text={`${site}/auth/${name}/callback`} />
          ))}
        </Form>
      ) : (
        <>
          <p class="muted">{t("Add such a channel under Settings first.")}</p>
          <div class="row">
            <Button label={t("Add a channel")} href={href("settings", "channels")} />
          </div>
        </>
      )}
    </Card>
  );
}

export default function SignOn() {
  const setup = useResource<Setup>("/api/sign-on");
  return (
    <>
      <Heading
        title={t("Single sign-on")}
        about={t("People get a member's account the first time that they sign in.")}
      />
      <Loaded resource={setup}>
        {(found) => (
          <div class="columns top">
            <OidcCard {...found} reload={setup.reload} />
            <PlatformsCard {...found} />
          </div>
        )}
      </Loaded>
    </>
  );
}
