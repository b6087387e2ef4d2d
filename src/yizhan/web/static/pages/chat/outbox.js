// Messages that the server has not confirmed. Each keeps its key, so sending it again is harmless.

import { api } from "../../lib/api.js";
import { randomId, toast } from "../../lib/ui.js";

const RETRY = 3000;

export class Outbox {
  #prefix;
  #signal;
  #changed;
  #sending = false;

  constructor(account, signal, changed) {
    [this.#prefix, this.#signal, this.#changed] = [`unsent:${account}:`, signal, changed];
    const kept = Object.keys(localStorage).filter((name) => name.startsWith(this.#prefix));
    this.items = kept.map((name) => JSON.parse(localStorage.getItem(name))).sort((a, b) => a.at - b.at);
  }

  add(text, files = []) {
    const item = { key: randomId(), text, files, at: Date.now() };
    // Files are too large to keep here, and their message would mislead without them.
    if (!files.length) localStorage.setItem(this.#prefix + item.key, JSON.stringify(item));
    this.items.push(item);
    this.flush();
  }

  /** Once the history shows them, so that a message never blinks out. */
  forget(keys) {
    for (const { key } of this.items) if (keys.has(key)) localStorage.removeItem(this.#prefix + key);
    this.items = this.items.filter(({ key }) => !keys.has(key));
  }

  async flush() {
    if (this.#sending) return;
    this.#sending = true;
    try {
      for (let item; (item = this.items.find(({ sent, refusal }) => !sent && !refusal)); ) await this.#send(item);
    } catch {
      if (!this.#signal.aborted) setTimeout(() => this.flush(), RETRY);
    } finally {
      this.#sending = false;
    }
  }

  async #send(item) {
    const body = new FormData();
    body.set("key", item.key);
    body.set("text", item.text);
    for (const file of item.files) body.append("files", file);
    try {
      await api.post("/api/chat/messages", body);
      item.sent = true;
    } catch (error) {
      if (![400, 413, 422].includes(error.status)) throw error;
      item.refusal = error.message;
      toast(error.message, "bad");
    }
    localStorage.removeItem(this.#prefix + item.key);
    this.#changed();
  }
}
