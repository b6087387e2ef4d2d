// Attached files: their limits, and their bytes, which the browser keeps until they have been sent.

import { randomId, toast } from "#console";
import { t } from "#words";

// The server's own limits. All files together leave room in one request for the text.
const MOST_FILES = 10;
const LARGEST_MB = 20;
const TOGETHER_MB = 60;
const MB = 2 ** 20;

export interface Attached {
  id: string;
  name: string;
  size: number;
}

/** Why this file cannot go with those, if it cannot. */
export function refusalOf({ name, size }: File, others: Attached[]) {
  if (size > LARGEST_MB * MB)
    return t("{name} is too large. A file can be up to {most} MB.", { name, most: LARGEST_MB });
  if (others.length >= MOST_FILES)
    return t("{name} was left out. A message takes up to {most} files.", { name, most: MOST_FILES });
  if (others.reduce((sum, each) => sum + each.size, size) > TOGETHER_MB * MB)
    return t("{name} was left out. A message's files can be up to {most} MB together.", { name, most: TOGETHER_MB });
}

const inMemory = new Map<string, File>();
let database: Promise<IDBDatabase> | undefined;

const open = () =>
  new Promise<IDBDatabase>((resolve, reject) => {
    const request = indexedDB.open("chat");
    request.onupgradeneeded = () => request.result.createObjectStore("files");
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function stored<T>(mode: IDBTransactionMode, act: (files: IDBObjectStore) => IDBRequest<T>) {
  database ??= open();
  const transaction = (await database).transaction("files", mode);
  const request = act(transaction.objectStore("files"));
  return new Promise<T>((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

export const warnNotKept = () => toast(t("This browser has no room to keep that, so a reload would lose it."), "bad");

/** The file can be sent at once. `kept` settles when it would outlast a reload. */
export function keepFile(file: File) {
  const attached: Attached = { id: randomId(), name: file.name, size: file.size };
  inMemory.set(attached.id, file);
  return { attached, kept: stored("readwrite", (files) => files.put(file, attached.id)).catch(warnNotKept) };
}

export const bytesOf = async ({ id }: Attached) =>
  inMemory.get(id) ?? (await stored<File | undefined>("readonly", (files) => files.get(id)).catch(() => undefined));

export function dropFile({ id }: Attached) {
  inMemory.delete(id);
  stored("readwrite", (files) => files.delete(id)).catch(() => {});
}
