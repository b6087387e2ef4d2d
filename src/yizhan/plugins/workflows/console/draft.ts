// The text that is being edited. The server makes each edit, so that all else in the text stays as it was written.

import { batch, computed, signal } from "@preact/signals";
import { api, Refused, session, toast } from "#console";
import { t } from "#words";
import { type Edit, type FileText, fileAddress, type Outline } from "./types";

/** A function is given the outline as it is when the edits before it have been made. */
type Edits = Edit[] | ((outline: Outline) => Edit[]);

interface Change {
  edits?: Edits;
  text?: string;
  /** Changes in a row with one key, such as keystrokes in a field, are undone together. */
  key?: string;
  travel?: "undo" | "redo";
  done?: (made: boolean) => void;
}

interface Kept {
  base: FileText;
  text: string;
  waiting: Change[];
}

/** After these an edit is kept and sent again: no link, an ended session, a server that is restarting. */
const PASSING = [0, 401, 502, 503, 504];
const MOST_UNDONE = 200;
const TYPING_PAUSE = 250;
const pause = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const storageKey = (name: string) => `flows.draft.${session().name}.${name}`;
/** A tab's own draft comes first, and the other outlasts the tab. */
const stored = (name: string) => sessionStorage.getItem(storageKey(name)) ?? localStorage.getItem(storageKey(name));

export const hasDraft = (name: string) => stored(name) !== null;

export function forgetDraft(name: string) {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(storageKey(name));
}

const drafted = (file: FileText, text: string, edits: Edit[] = []) =>
  api.post<{ text: string; outline: Outline }>("/api/flows/draft", { file: file.name + file.suffix, text, edits });

async function fileOrNull(name: string) {
  try {
    return await api.get<FileText>(`${fileAddress(name)}/text`);
  } catch (error) {
    if (error instanceof Refused && error.status === 404) return null;
    throw error;
  }
}

export class Draft {
  /** The saved file that the text was made from. */
  readonly base;
  readonly text;
  readonly outline;
  /** The file as it is now, if that is not `base`. */
  readonly elsewhere = signal<FileText | "gone" | null>(null);
  readonly past = signal<string[]>([]);
  readonly future = signal<string[]>([]);
  readonly busy = signal(false);
  /** Rises when the text has changed other than through a field, so that fields must be filled anew. */
  readonly refills = signal(0);
  readonly dirty = computed(() => this.busy.value || this.text.value !== this.base.value.text);
  /** The browser had no room to keep it. */
  unkept = false;
  private waiting: Change[] = [];
  private lastKey?: string;
  private lastKept: string | null;
  private working = Promise.resolve();
  private saving = false;

  private constructor(base: FileText, text: string, outline: Outline) {
    this.base = signal(base);
    this.text = signal(text);
    this.outline = signal(outline);
    this.lastKept = stored(base.name);
  }

  /** With whatever was left unsaved in this browser. */
  static async open(name: string) {
    const kept: Kept | null = JSON.parse(stored(name) ?? "null");
    const base = kept?.base ?? (await api.get<FileText>(`${fileAddress(name)}/text`));
    const text = kept?.text ?? base.text;
    const draft = new Draft(base, text, (await drafted(base, text)).outline);
    if (kept) {
      draft.past.value = [base.text];
      for (const change of kept.waiting) draft.add(change);
      await draft.settled();
      await draft.look();
    }
    return draft;
  }

  /** Resolves to whether the edits were made. */
  edit = (edits: Edits, key?: string) => this.add({ edits, key });
  write = (text: string, key?: string) => this.add({ text, key });
  undo = () => this.add({ travel: "undo" });
  redo = () => this.add({ travel: "redo" });
  settled = () => this.working;

  /** Resolves to false if the file has changed elsewhere, and then nothing is saved. */
  async save() {
    await this.settled();
    const { name, suffix, revision } = this.base.value;
    const text = this.text.value;
    this.saving = true;
    try {
      const saved =
        this.elsewhere.value === "gone"
          ? await api.post<FileText>("/api/flows/files", { name, suffix, text })
          : await api.put<FileText>(`${fileAddress(name)}/text`, { text, revision });
      this.buildOn(saved);
      return true;
    } catch (error) {
      if (!(error instanceof Refused && [404, 409].includes(error.status))) throw error;
      this.elsewhere.value = (await fileOrNull(name)) ?? "gone";
      return false;
    } finally {
      this.saving = false;
    }
  }

  /** Takes this as the saved file, which the next save will replace. */
  buildOn(file: FileText) {
    this.base.value = file;
    this.elsewhere.value = null;
    this.lastKey = undefined;
    this.keep();
  }

  /** Looks whether the file has changed. If nothing is unsaved here, the change is taken up. */
  async look() {
    const base = this.base.value;
    const file = await fileOrNull(base.name);
    if (this.saving || base !== this.base.value) return;
    if (file?.revision === base.revision) this.elsewhere.value = null;
    else if (file?.text === this.text.value) this.buildOn(file);
    else if (file && !this.dirty.value) {
      if (!(await this.write(file.text))) return;
      this.buildOn(file);
      toast(t("The file was changed elsewhere. This is its new version."));
    } else this.elsewhere.value = file ?? "gone";
  }

  private add(change: Change) {
    return new Promise<boolean>((done) => {
      // The first is already on its way.
      if (this.waiting.length > 1 && change.key && this.waiting.at(-1)?.key === change.key)
        this.waiting.pop()?.done?.(true);
      this.waiting.push({ ...change, done });
      if (!this.busy.value) {
        this.busy.value = true;
        this.working = this.work();
      }
      this.keep();
    });
  }

  private async work() {
    for (let change = this.waiting[0]; change; change = this.waiting[0]) {
      let made = true;
      try {
        await this.make(change);
      } catch (error) {
        if (error instanceof Refused && PASSING.includes(error.status)) {
          await pause(2000);
          continue;
        }
        made = false;
        toast((error as Error).message, "bad");
        this.refills.value++;
      }
      this.waiting.shift();
      change.done?.(made);
      this.keep();
      if (change.key && this.waiting[0]?.key === change.key) await pause(TYPING_PAUSE);
    }
    this.busy.value = false;
  }

  private async make({ edits, text, key, travel }: Change) {
    const before = this.text.value;
    const [from, to] = travel === "redo" ? [this.future, this.past] : [this.past, this.future];
    const wanted = (travel ? from.value.at(-1) : text) ?? before;
    const made = await drafted(
      this.base.value,
      wanted,
      typeof edits === "function" ? edits(this.outline.value) : edits,
    );
    batch(() => {
      if (travel && from.value.length) {
        from.value = from.value.slice(0, -1);
        to.value = [...to.value, before];
      } else if (made.text !== before) {
        if (!key || key !== this.lastKey) this.past.value = [...this.past.value.slice(-MOST_UNDONE), before];
        this.future.value = [];
      }
      if (made.text !== before) this.lastKey = key;
      if (travel || (text !== undefined && !key)) this.refills.value++;
      this.text.value = made.text;
      this.outline.value = made.outline;
    });
  }

  private keep() {
    const base = this.base.value;
    const key = storageKey(base.name);
    const waiting = this.waiting.filter(
      ({ edits, text }) => text !== undefined || (Array.isArray(edits) && edits.length),
    );
    if (this.text.value === base.text && !waiting.length) {
      sessionStorage.removeItem(key);
      if (localStorage.getItem(key) === this.lastKept) localStorage.removeItem(key);
      this.unkept = false;
      return;
    }
    const kept = JSON.stringify({ base, text: this.text.value, waiting } satisfies Kept);
    try {
      for (const storage of [sessionStorage, localStorage]) storage.setItem(key, kept);
      this.lastKept = kept;
      this.unkept = false;
    } catch {
      this.unkept = true;
    }
  }
}
