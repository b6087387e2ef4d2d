// Both languages are written side by side where they are used, so neither can be missing.

export const language = localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh" : "en");
const locale = language === "zh" ? "zh-CN" : navigator.language.startsWith("en") ? navigator.language : "en";

export const t = (en, zh) => (language === "zh" ? zh : en);

/** For a `Phrase` from the server. */
export const say = (phrase) => phrase;

export const number = (value, options) => new Intl.NumberFormat(locale, options).format(value);

/** Seconds since the epoch, on the reader's own clock. */
export const date = (at, options = { dateStyle: "medium", timeStyle: "short" }) =>
  new Intl.DateTimeFormat(locale, options).format(at * 1000);

export const ROLES = { member: t("Member", "成员"), staff: t("Staff", "客服"), owner: t("Owner", "所有者") };
