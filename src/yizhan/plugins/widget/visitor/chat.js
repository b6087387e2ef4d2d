// The visitor's chat, alone in a tab or inside the frame that embed.js adds.

const widget = __WIDGET__, base = `/widget/${widget.id}`, key = `yizhan:${widget.id}:visitor`;
const embedded = parent !== window && location.search === "?embedded";
const POLL_MS = { busy: 600, open: 4000, away: 30000 };
const $ = (selector) => document.querySelector(selector), box = $("textarea");
const policy = window.trustedTypes?.createPolicy("markdown", { createHTML: (html) => html });
const randomHex = () => [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

let state = { open: true, language: navigator.language }, visitor = randomHex();
let version = "", timer, polls = 0, draft = {}, lookingFailed = false;
const t = (en, zh) => (state.language.toLowerCase().startsWith("zh") ? zh : en);

/** Until the page around it has spoken, its origin is not known, and all that it is told is that we are ready. */
const tell = (news) => embedded && (state.origin || news.ready) && parent.postMessage(news, state.origin ?? "*");

async function call(path, body) {
  const headers = { Authorization: state.token ? `Bearer ${state.token}` : `Visitor ${visitor}`, "Content-Type": "application/json" };
  const options = { headers, credentials: "omit", signal: AbortSignal.timeout(20000), ...(body && { method: "POST", body: JSON.stringify(body) }) };
  const response = await fetch(base + path, options).catch(() => null);
  if (response?.ok) return response;
  const words = {
    401: state.token ? t("Your sign-in has ended. Reload the page.", "登录已失效，请刷新页面。") : t("Sign in to the site to chat.", "请先登录网站再咨询。"),
    404: t("This is no longer available.", "内容已不可用。"),
    429: t("That is a lot of messages. Wait a minute, then send it again.", "消息太多了，请等一分钟再发送。"),
  };
  if (response?.status === 401) console.warn("Yizhan:", (await response.json()).error.message);
  throw new Error(words[response?.status] ?? t("The chat cannot be reached just now. Try again.", "暂时连接不上，请重试。"));
}

async function attempt(work) {
  try {
    await work();
    $("#problem").textContent = "";
    poll();
  } catch (error) {
    $("#problem").textContent = error.message;
    lookingFailed = false;
  }
}

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

async function download(path, name) {
  const link = make("a", { href: URL.createObjectURL(await (await call(path)).blob()), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

function nodeOf({ id, mine, text, html, files, buttons }) {
  const node = make("div", { className: mine ? "message mine" : "message", textContent: text });
  if (!mine) node.innerHTML = policy ? policy.createHTML(html) : html;
  const button = (label, work, disabled) => make("button", { textContent: label, disabled, onclick: () => attempt(work) });
  const actions = make("div", { className: "actions" });
  actions.append(
    ...files.map((name, place) => button(`↓ ${name}`, () => download(`/messages/${id}/files/${place}`, name))),
    ...buttons.map(([label, pressed], place) => button(label, () => call(`/messages/${id}/buttons/${place}`, {}), pressed)),
  );
  if (actions.firstChild) node.append(actions);
  return node;
}

/** Nodes that have not changed stay, so that a screen reader reads only what is new. */
function draw(messages) {
  const thread = $("#thread"), old = new Map([...thread.children].map((node) => [node.shows, node]));
  const nodes = messages.map((message) => {
    const shows = JSON.stringify(message);
    return old.get(shows) ?? Object.assign(nodeOf(message), { shows });
  });
  for (const node of old.values()) if (!nodes.includes(node)) node.remove();
  nodes.forEach((node, place) => thread.children[place] === node || thread.insertBefore(node, thread.children[place] ?? null));
  tell({ latest: messages.findLast(({ mine }) => !mine)?.id ?? 0 });
}

const toEnd = () => ($("main").scrollTop = $("main").scrollHeight);

async function poll() {
  const mine = ++polls, main = $("main");
  clearTimeout(timer);
  const thread = await call(`/messages?seen=${version}`).then((response) => response.json()).catch((error) => error);
  if (mine !== polls) return;
  const failed = thread instanceof Error, atEnd = main.scrollHeight - main.scrollTop - main.clientHeight < 80;
  if (failed || lookingFailed) $("#problem").textContent = failed ? thread.message : "";
  lookingFailed = failed;
  if (!failed) {
    version = thread.version;
    $("#busy").hidden = !thread.busy;
    if (thread.messages) draw(thread.messages);
    if (atEnd) toEnd();
  }
  timer = setTimeout(poll, POLL_MS[thread.busy ? "busy" : state.open && !document.hidden ? "open" : "away"]);
}

async function send() {
  const text = box.value.trim();
  if (!text || $("#send").disabled) return;
  // The same key for a second try, in case the first arrived after all.
  if (draft.text !== text) draft = { text, key: randomHex() };
  remember();
  $("#send").disabled = true;
  await attempt(async () => {
    await call("/messages", draft);
    if (box.value.trim() === text) box.value = "";
    draft = {};
    toEnd();
  });
  $("#send").disabled = false;
}

/** Nothing is stored in the browser until the visitor writes. */
function remember() {
  if (embedded) return tell({ visitor });
  try {
    localStorage.setItem(key, visitor);
  } catch {}
}

function start() {
  document.documentElement.lang = t("en", "zh-CN");
  document.title = $("h1").textContent = widget.title || t("Chat", "在线咨询");
  $("#greeting").textContent = widget.greeting || t("Hello! What would you like to know?", "你好！有什么可以帮你？");
  $("#busy").textContent = t("Looking…", "正在查找…");
  $("#send").textContent = t("Send", "发送");
  $("#close").ariaLabel = t("Close", "关闭");
  $("#close").hidden = !embedded;
  box.placeholder = box.ariaLabel = t("Your question", "请输入问题");
  if (state.open && matchMedia("(hover: hover)").matches) box.focus();
  toEnd();
  poll();
}

const [red, green, blue] = widget.color.match(/\w\w/g).map((part) => parseInt(part, 16));
document.documentElement.style.setProperty("--accent", widget.color);
document.documentElement.style.setProperty("--on-accent", red * 0.3 + green * 0.59 + blue * 0.11 > 150 ? "#111" : "#fff");
$("form").onsubmit = (event) => (event.preventDefault(), send());
$("#close").onclick = () => tell({ close: true });
onkeydown = ({ key: pressed, isComposing }) => pressed === "Escape" && !isComposing && tell({ close: true });
box.onkeydown = (event) => {
  // Enter also picks a word in an input method, which Safari reports only as the key code 229.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  send();
};

if (embedded) {
  // Only the page around it says who the visitor is. A link cannot, or its sender could read what is then written.
  onmessage = ({ source, origin, data }) => {
    if (source !== parent || !widget.origins.includes(origin)) return;
    if (data.token !== state.token) (version = ""), $("#thread").replaceChildren();
    state = { ...data, origin };
    visitor = data.visitor ?? visitor;
    start();
  };
  tell({ ready: true });
} else {
  try {
    visitor = localStorage.getItem(key) ?? visitor;
  } catch {}
  start();
}
document.onvisibilitychange = () => document.hidden || (polls && poll());
