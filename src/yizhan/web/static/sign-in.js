import { api, Refused } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { form } from "./lib/ui.js";
import { t } from "./lib/words.js";

const WELCOME = "#/welcome/";

/** Uses up the one-time link that the page was opened with, if any. Resolves to why it failed. */
export async function redeemLink() {
  if (!location.hash.startsWith(WELCOME)) return null;
  const code = location.hash.slice(WELCOME.length);
  history.replaceState(null, "", "/");
  return api.post("/api/session/link", { code }).catch((refusal) =>
    refusal.status === 401 ? t("That link has been used, or has expired.", "这个链接已被使用或已过期。") : refusal.message,
  );
}

async function send(login) {
  const words = {
    401: t("That name and password do not match.", "账号或密码不正确。"),
    429: t("There have been too many attempts. Wait up to 15 minutes.", "尝试次数过多，请最多等待 15 分钟。"),
  };
  await api.post("/api/session", login).catch(({ message, status }) => {
    throw new Refused(words[status] ?? message, status);
  });
  location.reload();
}

export function showSignIn(problem, preferences) {
  const fields = [
    { name: "name", label: t("Name", "账号"), required: true, autocomplete: "username", autocapitalize: "none", autofocus: true },
    { name: "password", label: t("Password", "密码"), type: "password", required: true, autocomplete: "current-password" },
  ];
  const box = h(
    "section.card",
    h("img", { src: "/static/logo.svg", alt: "", width: 44, height: 44 }),
    h("h1", t("Sign in to Yizhan", "登录驿站")),
    problem && h("p.problem", { role: "alert" }, problem),
    form({ fields, submit: t("Sign in", "登录"), send }),
    h("small.muted", t("No password? Ask an owner for a link, or run ", "没有密码？请向所有者索取登录链接，或运行 "), h("code", "yizhan account link")),
  );
  fill(document.body, h("main.sign-in", box, h(".row", preferences)));
}
