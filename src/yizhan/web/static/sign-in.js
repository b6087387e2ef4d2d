import { api, Refused } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { providers, REFUSALS, titleOf } from "./lib/sign-on.js";
import { field, form } from "./lib/ui.js";
import { t } from "./lib/words.js";

const WELCOME = "#/welcome/", REFUSED = "#/refused/";

/** Uses up the one-time link that the page was opened with, if any. Resolves to why it, or a sign-on, failed. */
export async function redeemLink() {
  if (location.hash.startsWith(REFUSED)) {
    const reason = location.hash.slice(REFUSED.length);
    history.replaceState(null, "", "/");
    return Object.hasOwn(REFUSALS, reason) ? REFUSALS[reason] : REFUSALS.failed;
  }
  if (!location.hash.startsWith(WELCOME)) return null;
  const code = location.hash.slice(WELCOME.length);
  history.replaceState(null, "", "/");
  return api.post("/api/session/link", { code }).catch((refusal) =>
    refusal.status === 401 ? t("That link has been used, or has expired.", "这个链接已被使用或已过期。") : refusal.message,
  );
}

async function send(login) {
  const code = document.querySelector("[name=code]");
  const words = {
    428: code ? t("That code is wrong, or has been used.", "验证码不正确或已被使用。") : t("Now type the code from your authenticator app.", "请输入验证器应用中的验证码。"),
    401: t("That name and password do not match.", "账号或密码不正确。"),
    429: t("There have been too many attempts. Wait up to 15 minutes.", "尝试次数过多，请最多等待 15 分钟。"),
  };
  await api.post("/api/session", { ...login, code: code?.value }).catch(({ message, status }) => {
    if (status === 428 && !code) askForCode();
    throw new Refused(words[status] ?? message, status);
  });
  location.reload();
}

function askForCode() {
  const added = field({ name: "code", label: t("Code", "验证码"), required: true, inputmode: "numeric", autocomplete: "one-time-code" });
  document.querySelector("[name=password]").closest(".field").after(added);
  added.querySelector("input").focus();
}

const signOnLink = (provider) =>
  h("a.button", { href: `/auth/${encodeURIComponent(provider.name)}/login` }, t(`Sign in with ${titleOf(provider)}`, `使用${titleOf(provider)}登录`));

export async function showSignIn(problem, preferences) {
  const fields = [
    { name: "name", label: t("Name", "账号"), required: true, autocomplete: "username", autocapitalize: "none", autofocus: true },
    { name: "password", label: t("Password", "密码"), type: "password", required: true, autocomplete: "current-password" },
  ];
  const box = h(
    "section.card",
    h("img", { src: "/static/logo.svg", alt: "", width: 44, height: 44 }),
    h("h1", t("Sign in to Yizhan", "登录驿站")),
    problem && h("p.problem", { role: "alert" }, problem),
    (await providers()).map(signOnLink),
    form({ fields, submit: t("Sign in", "登录"), send }),
    h("small.muted", t("No password? Ask an owner for a link, or run ", "没有密码？请向所有者索取登录链接，或运行 "), h("code", "yizhan account link")),
  );
  fill(document.body, h("main.sign-in", box, h(".row", preferences)));
}
