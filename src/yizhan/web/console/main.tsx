import "./styles/base.css";
import "./styles/shell.css";
import "./styles/components.css";
import { type ComponentChildren, render } from "preact";
import { t } from "#words";
import { api, loadSession, Refused } from "./lib/api";
import { language } from "./lib/language";
import { connect } from "./lib/live";
import { followAddress, navigate, route } from "./lib/router";
import { refusalOf } from "./lib/sign-on";
import { Shell } from "./shell/shell";
import { SignIn } from "./shell/sign-in";
import { SwitchAccount } from "./shell/switch-account";
import { Dialogs } from "./ui/dialog";
import { Failure } from "./ui/loaded";
import { Toasts, toast } from "./ui/toast";

const root = document.body.appendChild(document.createElement("div"));
const show = (screen: ComponentChildren) =>
  render(
    <>
      {screen}
      <Dialogs />
      <Toasts />
    </>,
    root,
  );

const SOMEONE_ELSE = 409;

/** Uses up the one-time link that the console was opened with, if any. Resolves to why it, or a sign-on, failed. */
async function arrive(name: string, detail: string) {
  if (name !== "welcome" && name !== "refused") return;
  navigate("/", { replace: true });
  if (name === "refused") return new Refused(refusalOf(detail));
  return api.post("/api/session/link", { code: detail }).catch((refusal: Refused) => refusal);
}

/** A browser that hides its zone says UTC. If this fails, confirmations go on naming the zone that they assume. */
async function reportZone(known: string) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (!zone || /UTC$|Unknown$/.test(zone)) return;
  const reported = api.put("/api/session/timezone", { zone });
  await reported.then(() => (zone === known ? null : loadSession())).catch(() => {});
}

async function start() {
  const [detail = ""] = route.value.path;
  const refusal = await arrive(route.value.name, detail);
  if (refusal?.status === SOMEONE_ELSE) return show(<SwitchAccount code={detail} reason={refusal.message} />);
  const problem = refusal?.message;
  const found = await loadSession();
  if (!found) return show(<SignIn problem={problem} />);
  await reportZone(found.zone);
  followAddress();
  show(<Shell />);
  if (problem) toast(problem, "bad");
  connect();
}

addEventListener("unhandledrejection", (event) => {
  if (typeof event.reason?.status !== "number") return;
  event.preventDefault();
  toast(event.reason.message, "bad");
});
addEventListener("hashchange", () => (location.hash.startsWith("#/welcome/") ? location.reload() : followAddress()));

document.documentElement.lang = language;
document.title = t("Yizhan");
start().catch((error) => {
  if (!(error instanceof Refused)) reportError(error);
  show(
    <main>
      <Failure error={error} retry={() => location.reload()} />
    </main>,
  );
});
