// Where the console's sources are: in any folder named `console` under the package.

import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const SHELL = join(ROOT, "src/yizhan/web/console");

const filesUnder = (folder) =>
  readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? filesUnder(join(folder, entry.name)) : [join(folder, entry.name)],
  );

export function sources() {
  const plugins = join(ROOT, "src/yizhan/plugins");
  const folders = [SHELL, ...readdirSync(plugins).map((name) => join(plugins, name, "console"))];
  return folders.filter(existsSync).flatMap(filesUnder).sort();
}

/** Each plugin has its catalogues, and so has each of the kernel's pages. The rest use the shell's. */
export function localesOf(file) {
  const folder = dirname(file);
  const owns = basename(folder) === "console" || dirname(folder) === join(SHELL, "pages");
  return owns ? join(folder, "locales") : localesOf(folder);
}

export const languagesIn = (folder) =>
  existsSync(folder) ? readdirSync(folder).flatMap((name) => name.match(/^(.+)\.json$/)?.[1] ?? []) : [];

/** Those that the shell has a catalogue for. English is the source, and needs none. */
export const translations = () => languagesIn(join(SHELL, "locales"));
