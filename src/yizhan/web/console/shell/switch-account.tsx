import { t } from "#words";
import { api } from "../lib/api";
import { Form } from "../ui/form";
import { Doorway } from "./sign-in";

/** A link that someone else sent must not move this browser into their account unasked. */
export function SwitchAccount({ code, reason }: { code: string; reason: string }) {
  const restart = () => location.reload();
  return (
    <Doorway title={t("Switch accounts?")}>
      <p>{reason}</p>
      <p class="muted">{t("Switch only if that account is yours. Its holder can read whatever you write in it.")}</p>
      <Form
        submit={t("Switch")}
        onSubmit={() => api.post("/api/session/link", { code, switch: true }).then(restart)}
        onCancel={restart}
      />
    </Doorway>
  );
}
