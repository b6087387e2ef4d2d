// The caller's ways of signing in.

import { useState } from "preact/hooks";
import { api, ask, Button, Card, Copyable, changeAccess, Form, loadSession, session, TextField, toast } from "#console";
import { type Provider, titleOf, useProviders } from "#console/lib/sign-on";
import { t } from "#words";

/** Someone who came by a link has shown who they are, and may have no password. */
const Proof = () =>
  session().by_link ? null : (
    <TextField name="current" label={t("Current password")} required type="password" autocomplete="current-password" />
  );

export function Password() {
  const [saves, setSaves] = useState(0);
  const { has_password, by_link } = session();
  async function save(values: object) {
    await changeAccess(() => api.put("/api/me/password", values));
    setSaves(saves + 1);
    toast(t("Password saved"));
  }
  if (!has_password && !by_link) {
    return <Card title={t("Password")} about={t("You have none. To set one, ask an owner for a sign-in link.")} />;
  }
  return (
    <Card title={t("Password")}>
      <Form key={saves} submit={t("Save password")} onSubmit={save}>
        <Proof />
        <TextField
          name="password"
          label={t("New password")}
          required
          type="password"
          autocomplete="new-password"
          minLength={10}
          hint={t("Ten characters or more. Your other browsers will be signed out.")}
        />
      </Form>
    </Card>
  );
}

async function turnOn() {
  const { key, qr_code } = await api.get<{ key: string; qr_code: string }>("/api/me/totp/new");
  ask<object>({
    title: t("Add an authenticator app"),
    about: t("Scan this with the app, or type the key into it. Then type its code."),
    fields: (
      <>
        <img src={qr_code} alt={t("QR code")} style={{ justifySelf: "center" }} />
        <Copyable text={key} />
        <TextField name="code" label={t("Code")} required inputMode="numeric" autocomplete="one-time-code" />
        <Proof />
      </>
    ),
    submit: t("Turn on"),
    onSubmit: (values) => api.put("/api/me/totp", { ...values, key }).then(loadSession),
  });
}

const turnOff = () =>
  ask({
    title: t("Turn off the second step?"),
    fields: <Proof />,
    submit: t("Turn off"),
    danger: true,
    onSubmit: (values) => api.post("/api/me/totp/remove", values).then(loadSession),
  });

export function SecondStep() {
  const { has_password, has_totp } = session();
  if (!has_password) return null;
  const about = has_totp
    ? t("On. If you lose the app, an owner's sign-in link lets you turn it off.")
    : t("Off. Ask for a code from an authenticator app after the password.");
  return (
    <Card title={t("Two-step sign-in")} about={about}>
      <div>
        <Button label={has_totp ? t("Turn off") : t("Turn on")} onClick={has_totp ? turnOff : turnOn} />
      </div>
    </Card>
  );
}

async function connect({ name }: Provider) {
  const trip = await api.post<{ address: string }>(`/api/me/sign-on/${encodeURIComponent(name)}`);
  location.assign(trip.address);
}

export function SignOn() {
  const providers = useProviders().data ?? [];
  if (!providers.length || !(session().has_password || session().by_link)) return null;
  return (
    <Card title={t("Single sign-on")} about={t("Connect it once, and it opens this account.")}>
      <div class="row">
        {providers.map((each) => (
          <Button
            key={each.name}
            label={t("Connect {provider}", { provider: titleOf(each) })}
            onClick={() => connect(each)}
          />
        ))}
      </div>
    </Card>
  );
}
