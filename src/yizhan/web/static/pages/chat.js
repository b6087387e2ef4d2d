import { api, feed, session } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { composer } from "./chat/composer.js";
import { conversations } from "./chat/conversations.js";
import { Outbox } from "./chat/outbox.js";
import { Thread } from "./chat/thread.js";

const LOOK_EVERY = 1500;

export default async function render({ signal, follow }) {
  const outbox = new Outbox(session.name, signal, () => update());
  const thread = new Thread(outbox);
  const box = composer(send);
  const past = conversations(send);
  let timer;

  function send(text, files) {
    outbox.add(text, files);
    thread.draw({ toEnd: true });
  }

  async function load() {
    await Promise.all([thread.load(), past.load()]);
    box.setWaiting(thread.waiting);
    // A turn that ends in silence posts nothing, so nothing announces its end.
    clearTimeout(timer);
    if (thread.waiting) timer = setTimeout(update, LOOK_EVERY);
  }

  const update = follow("chat", load, 50);
  feed.addEventListener("preview", ({ detail }) => thread.showPreview(detail), { signal });
  feed.addEventListener("open", () => outbox.flush(), { signal });
  await load();
  outbox.flush();
  const nudge = !session.has_password && h("a.chat-nudge", { href: "#/me" }, t("Set a password, so that you can sign in again.", "请设置密码，以便下次登录。"));
  return h(".chat", past.list, h(".chat-pane", past.bar, nudge, thread.node, box));
}
