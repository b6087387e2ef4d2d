import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { rich, t } from "#words";
import { api, Refused } from "../lib/api";
import { titleOf, useProviders } from "../lib/sign-on";
import { Button } from "../ui/button";
import { TextField } from "../ui/fields";
import { Form } from "../ui/form";
import { Preferences } from "./preferences";

const NEEDS_CODE = 428;

export const Doorway = ({ title, children }: { title: string; children: ComponentChildren }) => (
  <main class="sign-in">
    <section class="card">
      <img src="/static/logo.svg" alt="" width={44} height={44} />
      <h1>{title}</h1>
      {children}
    </section>
    <Preferences />
  </main>
);

export function SignIn({ problem }: { problem?: string }) {
  const providers = useProviders();
  const [needsCode, setNeedsCode] = useState(false);

  async function signIn(login: object) {
    try {
      await api.post("/api/session", login);
    } catch (error) {
      if (!(error instanceof Refused) || error.status !== NEEDS_CODE) throw error;
      if (needsCode) throw new Refused(error.message, error.status, { code: error.message });
      return setNeedsCode(true);
    }
    location.reload();
  }

  return (
    <Doorway title={t("Sign in to Yizhan")}>
      {problem && (
        <p class="problem" role="alert">
          {problem}
        </p>
      )}
      {providers.data?.map((provider) => (
        <Button
          key={provider.name}
          href={`/auth/${encodeURIComponent(provider.name)}/login`}
          label={t("Sign in with {provider}", { provider: titleOf(provider) })}
        />
      ))}
      <Form submit={t("Sign in")} onSubmit={signIn}>
        <TextField name="name" label={t("Name")} required autocomplete="username" autofocus />
        <TextField name="password" label={t("Password")} required type="password" autocomplete="current-password" />
        {needsCode && (
          <TextField
            name="code"
            label={t("Code")}
            hint={t("Now type the code from your authenticator app.")}
            required
            inputMode="numeric"
            autocomplete="one-time-code"
            autofocus
          />
        )}
      </Form>
      <small class="muted">
        {rich("No password? Ask an owner for a link, or run {command}", { command: <code>yizhan account link</code> })}
      </small>
    </Doorway>
  );
}
