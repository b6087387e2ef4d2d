// The ways of signing in besides a password, which the sign_on plugin provides.

import { t } from "#words";
import { api } from "./api";
import { useLoad } from "./resource";

export interface Provider {
  name: string;
  type: string;
  title?: string | null;
}

const TITLES: Record<string, string> = {
  oidc: t("company account"),
  feishu: t("Feishu"),
  dingtalk: t("DingTalk"),
  "wecom-app": t("WeCom"),
};

export const titleOf = ({ type, title }: Omit<Provider, "name">) => title || (TITLES[type] ?? type);

/** There are none while the plugin is off. */
export const useProviders = () => useLoad("providers", () => api.get<Provider[]>("/auth/providers").catch(() => []));

const REFUSALS = new Map([
  ["expired", t("That sign-in took too long, or began in another browser. Try again.")],
  ["declined", t("The sign-in was cancelled.")],
  ["not_allowed", t("That account may not use this Yizhan. Ask an owner.")],
  ["closed", t("Your account here has been closed. Ask an owner.")],
  ["taken", t("That sign-on already belongs to another account.")],
]);

export const refusalOf = (reason: string) =>
  REFUSALS.get(reason) ?? t("Signing in failed. An owner can see why in the log.");
