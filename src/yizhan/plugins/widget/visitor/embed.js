// Runs in somebody else's page: it adds a button, and on first use a frame. Styles are set as properties, which a
// content security policy allows.
(() => {
  const widget = __WIDGET__, script = document.currentScript, server = new URL(script.src).origin;
  if (!widget.origins.includes(location.origin)) {
    return console.warn(`Yizhan: add ${location.origin} to the origins of the widget "${widget.id}".`);
  }
  const language = script.dataset.lang || document.documentElement.lang || navigator.language;
  const t = (en, zh) => (language.toLowerCase().startsWith("zh") ? zh : en);
  const phone = matchMedia("(max-width: 520px), (max-height: 480px)"), key = `yizhan:${widget.id}`;
  const [red, green, blue] = widget.color.match(/\w\w/g).map((part) => parseInt(part, 16));

  // The site's own storage, as browsers block or clear that of a frame from elsewhere.
  let kept = {};
  try {
    kept = JSON.parse(localStorage.getItem(key)) ?? {};
  } catch {}
  function keep(change) {
    Object.assign(kept, change);
    try {
      localStorage.setItem(key, JSON.stringify(kept));
    } catch {}
  }

  function element(tag, style, namespace = "http://www.w3.org/1999/xhtml") {
    const node = document.createElementNS(namespace, tag);
    Object.assign(node.style, style);
    return node;
  }
  const floating = { position: "fixed", zIndex: 2147483000, border: 0, boxShadow: "0 6px 28px #0004" };
  const launcher = element("button", { ...floating, right: "20px", bottom: "20px", width: "56px", height: "56px", padding: "14px", borderRadius: "50%", background: widget.color, cursor: "pointer" });
  const dot = element("span", { position: "absolute", top: 0, right: 0, width: "12px", height: "12px", border: "2px solid #fff", borderRadius: "50%", background: "#e5242a", display: "none" });
  const icon = element("svg", { display: "block" }, "http://www.w3.org/2000/svg");
  const bubble = element("path", { fill: red * 0.3 + green * 0.59 + blue * 0.11 > 150 ? "#111" : "#fff" }, icon.namespaceURI);
  icon.setAttribute("viewBox", "0 0 24 24");
  bubble.setAttribute("d", "M6 3h12a4 4 0 0 1 4 4v7a4 4 0 0 1-4 4h-7l-5 4v-4a4 4 0 0 1-4-4V7a4 4 0 0 1 4-4");
  icon.append(bubble);
  launcher.append(icon, dot);
  const frame = element("iframe", { ...floating, display: "none" });
  frame.title = widget.title || t("Chat", "在线咨询");
  // The shadow keeps the site's styles away.
  const holder = document.createElement("yizhan-widget"), shadow = holder.attachShadow({ mode: "open" });
  shadow.append(launcher);

  let open = false, latest = 0;
  function draw() {
    const place = phone.matches
      ? { right: 0, bottom: 0, width: "100%", height: "100%", borderRadius: 0 }
      : { right: "20px", bottom: "88px", width: "380px", height: "min(620px, 100% - 108px)", borderRadius: "16px" };
    Object.assign(frame.style, place, { display: open ? "block" : "none" });
    if (open && latest) keep({ read: latest });
    const unread = latest > (kept.read ?? 0);
    dot.style.display = unread ? "block" : "none";
    launcher.ariaLabel = frame.title + (unread ? t(" (new reply)", "（有新回复）") : "");
    launcher.ariaExpanded = open;
  }
  function load() {
    frame.src = `${server}/widget/${widget.id}?embedded`;
    shadow.append(frame);
  }
  function tell() {
    const state = { open, language, visitor: kept.visitor, token: script.dataset.token };
    frame.contentWindow.postMessage(state, server);
  }
  let ready = false;
  function show(wanted) {
    open = wanted;
    draw();
    if (!frame.isConnected) load();
    if (ready) tell();
    (open ? frame : launcher).focus();
  }
  launcher.onclick = () => show(!open);
  phone.onchange = draw;
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== server) return;
    if (data.visitor) keep({ visitor: data.visitor });
    if (data.ready) (ready = true), tell();
    if (data.close) show(false);
    latest = data.latest ?? latest;
    draw();
  });
  // A site that renews its token, or signs someone in or out, changes the attribute.
  new MutationObserver(() => ready && tell()).observe(script, { attributeFilter: ["data-token"] });

  function start() {
    draw();
    document.body.append(holder);
    // Someone who has written before may have an answer waiting.
    if (kept.visitor) load();
  }
  document.body ? start() : addEventListener("DOMContentLoaded", start);
})();
