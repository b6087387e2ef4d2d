// Gathering files from a picker or a drop, and sending them.

import { address, api, language, Refused, session } from "#console";
import { t } from "#words";
import type { Report } from "./parts";

export interface Chosen {
  file: File;
  /** Its name, after the folders that it came in. */
  path: string;
}

export type IfExists = "refuse" | "replace" | "keep_both";

const LARGEST_MB = 63;
const PATHS_AT_ONCE = 500;

export const picked = (files: FileList | null): Chosen[] =>
  [...(files ?? [])].map((file) => ({ file, path: file.webkitRelativePath || file.name }));

async function filesIn(entry: FileSystemEntry): Promise<Chosen[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ file, path: entry.fullPath.replace(/^\//, "") }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Chosen[][] = [];
  // A folder is listed a batch at a time, and an empty batch ends it.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return found.flat();
    found.push(...(await Promise.all(batch.map(filesIn))));
  }
}

/** Call it during the drop event, after which the browser forgets what was dropped. */
export async function dropped(transfer: DataTransfer | null) {
  const reading = [...(transfer?.items ?? [])].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesIn(entry) : file ? [{ file, path: file.name }] : [];
  });
  try {
    return (await Promise.all(reading)).flat();
  } catch {
    throw new Refused(t("The folder could not be read. Try “Choose a folder”."));
  }
}

/** The paths that are not worth sending. A file that was chosen by itself is always sent. */
export async function systemFiles(chosen: Chosen[]) {
  const paths = chosen.map(({ path }) => path).filter((path) => path.includes("/"));
  const found: string[] = [];
  for (let at = 0; at < paths.length; at += PATHS_AT_ONCE)
    found.push(
      ...(await api.post<string[]>("/api/knowledge/system-files", { paths: paths.slice(at, at + PATHS_AT_ONCE) })),
    );
  return found;
}

/** `fetch` cannot tell how much has been sent. */
export function send(route: string, file: File, fields: string[][], onProgress?: (share: number) => void) {
  const body = new FormData();
  for (const [name = "", value = ""] of fields) body.append(name, value);
  body.append("file", file, file.name);
  return new Promise<Report>((resolve, reject) => {
    if (file.size > LARGEST_MB * 2 ** 20)
      throw new Refused(t("It is over {size} MB. Add it on the server with yizhan kb add.", { size: LARGEST_MB }), 413);
    const request = new XMLHttpRequest();
    request.open("POST", address(route));
    request.setRequestHeader("X-CSRF-Token", session().csrf);
    request.setRequestHeader("Accept-Language", language);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
    request.onloadend = () => {
      const fallback = t("It could not be sent. Check that the file is still there, and that the server is up.");
      if (request.status === 200) resolve(request.response);
      else reject(new Refused(request.response?.error?.message ?? fallback, request.status));
    };
    request.send(body);
  });
}
