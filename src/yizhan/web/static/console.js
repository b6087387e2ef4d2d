// The shell: navigation, and showing the page that the address names.

import { api, connect, feed, loadSession, Refused, session } from "./lib/api.js";
import { fill, h, icon } from "./lib/dom.js";
import { badge, button, empty, input, toast } from "./lib/ui.js";
import { ROLES, say, t } from "./lib/words.js";
import { redeemLink, showSignIn } from "./sign-in.js";

const NAME = t("Yizhan", "驿站");
const MOST_COUNTED = 20;
const THEMES = { auto: t("Theme: automatic", "主题：跟随系统"), light: t("Theme: light", "主题：浅色"), dark: t("Theme: dark", "主题：深色") };

const main = h("main", { tabindex: -1 });
let leaving = new AbortController();

function preferences() {
  function switchLanguage() {
    localStorage.setItem("language", t("zh", "en"));
    location.reload();
  }
  function nextTheme() {
    const { dataset } = document.documentElement, names = Object.keys(THEMES);
    dataset.theme = names[(names.indexOf(dataset.theme) + 1) % names.length];
    localStorage.setItem("theme", dataset.theme);
    toast(THEMES[dataset.theme]);
  }
  return [
    button(t("中文", "English"), switchLanguage, { kind: "quiet small" }),
    button(t("Change theme", "切换主题"), nextTheme, { kind: "quiet", icon: "theme", iconOnly: true }),
  ];
}

function spaceSwitcher() {
  function onchange({ target }) {
    sessionStorage.setItem("space", target.value);
    location.reload();
  }
  const options = Object.fromEntries(session.spaces.map((name) => [name, t(`Space: ${name}`, `空间：${name}`)]));
  return session.spaces.length > 1 && input({ options, value: session.space, "aria-label": t("Space", "空间"), onchange });
}

/** How much waits in the inbox, so that it is noticed from any page. It is first counted when the feed opens. */
function waitingCount() {
  const node = badge(null, "accent");
  async function count() {
    const { items, next } = await api.get("/api/inbox", { limit: MOST_COUNTED });
    fill(node, items.length > 0 && `${items.length}${next ? "+" : ""}`);
  }
  follow(new AbortController().signal, "approvals", count, 1000);
  return node;
}

function sidebar() {
  const groups = Map.groupBy(session.pages, (page) => say(page.group));
  const link = (page) => h("a", { href: `#/${page.name}`, "data-page": page.name, onclick: closeMenu }, icon(page.icon), say(page.title), page.name === "inbox" && waitingCount());
  const signOut = () => api.delete("/api/session").then(() => location.assign("/"));
  return h(
    "aside.sidebar",
    h("a.brand", { href: "#/" }, h("img", { src: "/static/logo.svg", alt: "", width: 28, height: 28 }), NAME),
    spaceSwitcher(),
    h("nav", { "aria-label": t("Pages", "页面") }, [...groups].map(([group, pages]) => [group && h("h2", group), pages.map(link)])),
    h(".who", h("span.avatar", session.name[0]), h("strong", session.name), badge(ROLES[session.role])),
    h(".row", preferences(), button(t("Sign out", "退出登录"), signOut, { kind: "quiet", icon: "leave", iconOnly: true })),
  );
}

const closeMenu = () => document.body.classList.remove("menu-open");

function openMenu() {
  document.body.classList.add("menu-open");
  document.querySelector(".sidebar nav a").focus();
}

function showShell() {
  const offline = h(".offline", { role: "status", hidden: true }, t("Reconnecting…", "正在重新连接…"));
  feed.addEventListener("close", () => (offline.hidden = false));
  feed.addEventListener("open", () => (offline.hidden = true));
  addEventListener("keydown", ({ key }) => key === "Escape" && closeMenu());
  const bar = h("header.topbar", button(t("Menu", "菜单"), openMenu, { kind: "quiet", icon: "menu", iconOnly: true }), h("strong", NAME));
  const skip = button(t("Skip to the page", "跳到正文"), () => main.focus(), { kind: "skip" });
  fill(document.body, h(".shell", skip, sidebar(), h(".scrim", { onclick: closeMenu }), bar, main, offline));
}

/** Calls `refresh` at each change and after a lost link: one call at a time, and at most one in `gap` milliseconds. */
function follow(signal, topics, refresh, gap = 500) {
  let running = false, again = false;
  async function run() {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again && !signal.aborted) {
        again = false;
        await refresh();
        await new Promise((resolve) => setTimeout(resolve, gap));
      }
    } catch (error) {
      if (error.status !== 0) throw error;
    } finally {
      running = false;
    }
  }
  for (const topic of [topics, "open"].flat()) feed.addEventListener(topic, run, { signal });
  return run;
}

async function showPage() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [name, ...path] = location.hash.slice(2).split("/");
  const page = name ? session.pages.find((each) => each.name === name) : session.pages[0];
  for (const link of document.querySelectorAll("[data-page]")) link.ariaCurrent = link.dataset.page === page?.name ? "page" : null;
  document.querySelector("[data-page][aria-current]")?.scrollIntoView({ block: "nearest" });
  for (const open of document.querySelectorAll("dialog")) open.close();
  document.title = page ? `${say(page.title)} · ${NAME}` : NAME;
  main.ariaBusy = "true";
  const content = await contentOf(page, path, signal);
  if (signal.aborted) return;
  fill(main, h(".page", content));
  main.ariaBusy = null;
  main.scrollTop = 0;
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

async function contentOf(page, path, signal) {
  if (!page) return empty(t("There is no such page", "没有这个页面"), t("Or it is not for your role.", "也可能是你的角色无权查看。"));
  try {
    const { default: render } = await import(page.module);
    return await render({ path: path.map(decodeURIComponent), signal, follow: follow.bind(null, signal) });
  } catch (error) {
    if (!(error instanceof Refused)) reportError(error);
    return empty(t("This page could not be loaded", "页面加载失败"), error.message, button(t("Try again", "重试"), showPage), "warning");
  }
}

/** A browser that hides its zone says UTC. If this fails, confirmations go on naming the zone that they assume. */
async function reportZone() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (zone && !/UTC$|Unknown$/.test(zone)) await api.put("/api/session/timezone", { zone }).catch(() => {});
}

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refused)) return;
  event.preventDefault();
  toast(event.reason.message, "bad");
});
addEventListener("hashchange", () => (session.name && !location.hash.startsWith("#/welcome/") ? showPage() : location.reload()));

document.documentElement.lang = t("en", "zh-CN");
document.title = NAME;
const problem = await redeemLink();
if (await loadSession()) {
  await reportZone();
  showShell();
  if (problem) toast(problem, "bad");
  await showPage();
  connect();
} else {
  await showSignIn(problem, preferences());
}
