// Who is signed in. A component that reads it is drawn again when it changes.

import { signal } from "@preact/signals";

export type Role = "member" | "staff" | "owner";

export interface PageEntry {
  name: string;
  title: string;
  /** The place in the menu that it is a tab of. */
  group: string;
  module: string;
  styles: string[];
  /** A module that is mounted on every page. */
  notice: string | null;
  by_person: boolean;
}

export interface Session {
  name: string;
  role: Role;
  has_password: boolean;
  has_totp: boolean;
  by_link: boolean;
  csrf: string;
  /** The server's time zone. */
  timezone: string;
  /** The account's time zone, which its reminders use too. */
  zone: string;
  spaces: string[];
  /** The one that this tab works in. */
  space: string;
  pages: PageEntry[];
  plugins: string[];
}

export const signedIn = signal<Session | null>(null);

/** For pages, which are only shown to someone who is signed in. */
export function session(): Session {
  if (!signedIn.value) throw new Error("Nobody is signed in.");
  return signedIn.value;
}

export const isRunning = (plugin: string) => session().plugins.includes(plugin);

/** Whether a page is enabled and allowed, and so may be linked to. */
export const canOpen = (page: string) => session().pages.some(({ name }) => name === page);
