// The menu's places. Each page names its own, and the server gives the pages in order.

import { t } from "#words";
import { type PageEntry, session } from "../lib/session";

const PLACES: Record<string, { title: string; icon: string; opens?: string }> = {
  home: { title: t("Home"), opens: "overview", icon: "M4 11l8-7 8 7v9h-5v-6H9v6H4z" },
  chat: { title: t("Chat"), icon: "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-7l-5 4v-4a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3" },
  inbox: { title: t("Inbox"), icon: "inbox" },
  knowledge: {
    title: t("Knowledge"),
    icon: "M12 6c-2-1.5-5-2-8-2v14c3 0 6 .5 8 2 2-1.5 5-2 8-2V4c-3 0-6 .5-8 2zM12 6v14",
  },
  automation: { title: t("Automation"), icon: "M13 3L5 14h6l-1 7 8-11h-6z" },
  quality: {
    title: t("Quality"),
    icon: "M9 3h6M10 3v6l-5 10a1.5 1.5 0 0 0 1.3 2h11.4a1.5 1.5 0 0 0 1.3-2L14 9V3M7.5 15h9",
  },
  people: {
    title: t("People"),
    icon: "M6 8a3 3 0 1 0 6 0 3 3 0 1 0-6 0M2 20c0-4 3-6 7-6s7 2 7 6M16 5a3 3 0 0 1 0 6M19 15c2 1 3 3 3 5",
  },
  settings: {
    title: t("Settings"),
    icon: "M4 7h9M17 7h3M4 17h3M11 17h9M13 7a2 2 0 1 0 4 0 2 2 0 1 0-4 0M7 17a2 2 0 1 0 4 0 2 2 0 1 0-4 0",
  },
  you: { title: t("Personal"), icon: "M8 8a4 4 0 1 0 8 0 4 4 0 1 0-8 0M4 21c0-4 3.5-6 8-6s8 2 8 6" },
};

export interface Place {
  name: string;
  title: string;
  icon: string;
  /** The page that its link leads to, if not the first. */
  opens?: string;
  pages: [PageEntry, ...PageEntry[]];
}

/** Those that hold a page which the user may see. */
export const places = (): Place[] =>
  Object.entries(PLACES).flatMap(([name, place]) => {
    const [first, ...others] = session().pages.filter((page) => page.group === name);
    return first ? { name, ...place, pages: [first, ...others] } : [];
  });
