// What the pages that watch chats and the server share.

import { badge } from "../../lib/ui.js";
import { t } from "../../lib/words.js";

const LOOK_EVERY = 10000;

export const TOPICS = ["messages:posted", "jobs:worker", "approvals", "web:takeover"];

export const VERDICTS = {
  answered: [t("Answered", "已回答"), "good"],
  held: [t("Held for a person", "等待人工"), "accent"],
  unknown: [t("Not known", "不知道"), "warn"],
  ignored: [t("Ignored", "未回复")],
};

export const verdictBadge = (verdict) => badge(...VERDICTS[verdict]);

export const chatAddress = (chat, message) => `#/conversations/chat/${encodeURIComponent(chat)}${message ? `/${message}` : ""}`;

/** Follows the topics, and also looks now and then: a silent turn, a delivery or a failing link signals nothing. */
export function keepFresh({ follow, signal }, topics, load, gap, every = LOOK_EVERY) {
  const refresh = follow(topics, load, gap);
  const timer = setInterval(() => (signal.aborted ? clearInterval(timer) : document.hidden || refresh()), every);
  return refresh;
}
