// What the server does not have yet: the draft, and messages on their way. The browser keeps both, for each account.

import { signal } from "@preact/signals";
import { api, Refused, randomId, session } from "#console";
import { t } from "#words";
import { type Attached, bytesOf, dropFile, warnNotKept } from "./files";

export interface Draft {
  text: string;
  files: Attached[];
}

export interface Unsent extends Draft {
  /** The server takes each key once, so sending a message again is harmless. */
  key: string;
  at: number;
  failure?: string;
  /** The failure was an outage, so it is tried again when the connection is back. */
  outage?: boolean;
  /** It stays on the page until the history shows it. */
  arrived?: boolean;
}

const account = session().name;
const DRAFT = `draft:${account}`;
const UNSENT = `unsent:${account}:`;
const BLANK: Draft = { text: "", files: [] };

const read = <T>(name: string): T | null => JSON.parse(localStorage.getItem(name) ?? "null");

function write(name: string, value: object | null) {
  try {
    if (value) localStorage.setItem(name, JSON.stringify(value));
    else localStorage.removeItem(name);
  } catch {
    warnNotKept();
  }
}

export const draft = signal(read<Draft>(DRAFT) ?? BLANK);

export const outbox = signal(
  Object.keys(localStorage)
    .flatMap((name) => (name.startsWith(UNSENT) && read<Unsent>(name)) || [])
    .sort((a, b) => a.at - b.at),
);

// Tabs share the draft, so that one of them does not offer again what another has sent.
addEventListener("storage", ({ key, newValue }) => {
  if (key === DRAFT) draft.value = read<Draft>(DRAFT) ?? BLANK;
  else if (key?.startsWith(UNSENT) && newValue === null) forget([key.slice(UNSENT.length)]);
});

export function editDraft(change: Partial<Draft>) {
  const edited = { ...draft.peek(), ...change };
  draft.value = edited;
  write(DRAFT, edited.text || edited.files.length ? edited : null);
}

function update(key: string, change: Partial<Unsent>) {
  const old = outbox.peek().find((each) => each.key === key);
  if (!old) return;
  const item = { ...old, ...change };
  outbox.value = outbox.peek().map((each) => (each === old ? item : each));
  write(UNSENT + key, item);
}

export function forget(keys: string[]) {
  const gone = outbox.peek().filter(({ key }) => keys.includes(key));
  if (!gone.length) return;
  outbox.value = outbox.peek().filter((each) => !gone.includes(each));
  for (const { key, files } of gone) {
    write(UNSENT + key, null);
    files.forEach(dropFile);
  }
}

export function sendDraft() {
  const { text, files } = draft.peek();
  const item = { key: randomId(), at: Date.now(), text: text.trim(), files };
  editDraft(BLANK);
  outbox.value = [...outbox.peek(), item];
  write(UNSENT + item.key, item);
  resume();
}

export function retry(key: string) {
  update(key, { failure: undefined, outage: false });
  resume();
}

/** Sends what waits, in order, along with whatever an outage held up. */
export function resume() {
  for (const { key, outage } of outbox.peek()) if (outage) update(key, { failure: undefined, outage: false });
  flush();
}

export async function post({ key, text, files }: Omit<Unsent, "at">) {
  const body = new FormData();
  body.set("key", key);
  body.set("text", text);
  for (const file of files) {
    const bytes = await bytesOf(file);
    if (!bytes) throw new Refused(t("This browser no longer has {name}. Attach it again.", { name: file.name }));
    body.append("files", bytes, file.name);
  }
  // Somebody else may have signed in from another tab, and this one has yet to reload.
  if (session().name !== account) throw new Refused(t("You were signed out."), 401);
  await api.post("/api/chat/messages", body);
}

const waiting = () => outbox.peek().filter(({ arrived, failure }) => !arrived && !failure);
let flushing = false;

async function flush() {
  if (flushing) return;
  flushing = true;
  for (let [item] = waiting(); item; [item] = waiting()) {
    try {
      await post(item);
      update(item.key, { arrived: true });
      write(UNSENT + item.key, null);
      item.files.forEach(dropFile);
    } catch (error) {
      const { message, status } = error as Refused;
      const outage = status === 0 || status > 500;
      // Later messages must not overtake one that is only held up.
      for (const { key } of outage ? waiting() : [item]) update(key, { failure: message, outage });
    }
  }
  flushing = false;
}
